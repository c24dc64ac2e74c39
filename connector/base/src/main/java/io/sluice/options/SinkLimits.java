package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.spec.Format;
import io.sluice.spec.KafkaOptions;
import io.sluice.spec.Layout;
import io.sluice.spec.Option;
import io.sluice.spec.OptionTrait;
import io.sluice.spec.Refresh;
import io.sluice.spec.ResetMode;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.WriterOptions;
import java.util.List;

/** Refuses the options that a kind of sink cannot honour, each by its name. */
final class SinkLimits {

  private SinkLimits() {}

  static void checkFormat(OptionValues values, Format format, Layout layout) {
    if (format == Format.KAFKA) {
      throw values.unsupported(
          "format 'kafka' is not supported for a quarantine",
          "Give the rejects an entry of sinks, with format=kafka and is_quarantine.");
    }
    values.forbid(
        KafkaOptions.ALL,
        "is set, but the format is '%s'".formatted(format.label()),
        "Set format=kafka, or remove it.");
    String problem = "is not supported for format '%s'".formatted(format.label());
    List<String> own = WriterOptions.of(format).stream().map(Option::key).toList();
    values.refuse(
        WriterOptions.all().stream().filter(option -> !own.contains(option.key())).toList(),
        ErrorCode.UNSUPPORTED,
        problem,
        "Remove it, or choose the format that it belongs to.");
    if (format == Format.DELTA) {
      return;
    }
    String remedy = "Remove it, or use format=delta.";
    values.refuse(OptionTrait.OWNER.options(), ErrorCode.UNSUPPORTED, problem, remedy);
    values.refuse(OptionTrait.DELTA_ONLY.options(), ErrorCode.UNSUPPORTED, problem, remedy);
    if (values.valueOf(SinkOptions.SHARED)) {
      throw values.unsupported("shared " + problem, remedy);
    }
    if (values.valueOf(SinkOptions.RESET_MODE) == ResetMode.TRUNCATE) {
      throw values.unsupported("reset_mode=truncate " + problem, remedy);
    }
    if (!layout.clusterBy().isEmpty()) {
      throw values.unsupported("clusterBy " + problem, remedy);
    }
  }

  static void checkCustomWriter(OptionValues values) {
    String remedy = "Remove it, or hand it to the writer as custom_writer.args.<key>.";
    String problem = "does not apply to a custom_writer";
    values.forbid(OptionTrait.OWN_WRITER.options(), problem, remedy);
    values.forbid(List.of(SinkOptions.WRITER_KWARG, SinkOptions.WRITER_METHODS), problem, remedy);
    if (KafkaSinkParser.isMeant(values)) {
      throw values.conflict("both format 'kafka' and a custom_writer are set", "Keep one of them.");
    }
    if (values.valueOf(SinkOptions.SHARED)) {
      throw values.conflict("a custom_writer cannot be shared", remedy);
    }
  }

  static void checkKafka(OptionValues values) {
    String problem = "does not apply to format 'kafka'";
    values.forbid(
        List.of(SinkOptions.PATH),
        problem,
        "Name the topic with the option topic, and call save() or start() without a path.");
    values.forbid(
        OptionTrait.OWN_WRITER.options(),
        problem,
        "Remove it. The producer's settings start with 'kafka.', and key_columns makes the key.");
    if (values.valueOf(SinkOptions.SHARED)) {
      throw values.conflict(
          "a topic cannot be shared", "Remove shared: any number of writers may append to it.");
    }
  }

  static void checkStream(OptionValues values, Refresh refresh) {
    values.forbid(
        List.of(SinkOptions.TXN_APP_ID, SinkOptions.TXN_VERSION),
        "is set, but a stream's transaction id is its query and batch",
        "Remove it.");
    if (refresh == Refresh.RESET) {
      throw values.conflict(
          "refresh=reset reads no input, but the frame is a stream",
          "Reset with a batch write or the sink API's purge(), or use refresh=full with a new"
              + " checkpoint.");
    }
  }
}
