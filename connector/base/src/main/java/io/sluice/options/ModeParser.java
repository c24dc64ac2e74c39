package io.sluice.options;

import static io.sluice.spec.OptionTrait.IMPLIES_MERGE;

import io.sluice.error.PipelineException;
import io.sluice.spec.Format;
import io.sluice.spec.MergeOptions;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Mode;
import io.sluice.spec.Refresh;
import io.sluice.spec.SinkKind;
import io.sluice.spec.SinkOptions;
import java.util.Optional;

/** Settles a sink's mode and refresh between its options and what Spark says of the write. */
record ModeParser(OptionValues values, WriteContext context) {
  Mode mode(SinkKind kind, Format format) {
    if (kind instanceof SinkKind.Custom) {
      return modeForCustomWriter();
    }
    return kind instanceof SinkKind.Topic ? modeForKafka() : mode(format);
  }

  Mode mode(Format format) {
    Mode mode = values.given(SinkOptions.MODE).orElseGet(this::impliedMode);
    if (format != Format.DELTA && (mode == Mode.MERGE || isMergeImplied())) {
      throw needsDelta(Mode.MERGE, format);
    }
    Mode agreed = agreedMode(mode);
    if (mode == Mode.UPDATE && format != Format.DELTA) {
      throw needsDelta(mode, format);
    }
    return agreed;
  }

  private Mode agreedMode(Mode mode) {
    checkKindOfFrame();
    if (context.isStream() && mode == Mode.MERGE) {
      return context.mode();
    }
    if (context.isStream() && mode != context.mode()) {
      throw values.conflict(
          "mode '%s' differs from the stream's outputMode '%s'"
              .formatted(mode.label(), context.mode().label()),
          "Remove the option mode, or call outputMode to match. refresh=full makes a stream's first"
              + " batch replace.");
    }
    if (!context.isStream() && mode.isForStreamsOnly()) {
      throw values.conflict(
          "mode '%s' is for streams, but the frame is a batch".formatted(mode.label()),
          "Use append or overwrite.");
    }
    return mode == Mode.ERRORIFEXISTS ? Mode.ERROR : mode;
  }

  /** Takes the sink's settled mode. */
  Optional<MergeSpec> merge(Mode mode) {
    Optional<Mode> given = values.given(SinkOptions.MODE);
    if (mode != Mode.MERGE
        && mode != Mode.UPDATE
        && !given.equals(Optional.of(Mode.MERGE))
        && !isMergeImplied()) {
      if (values.isOwn(MergeOptions.SINK_KEYS.key()) && refresh() != Refresh.RESET) {
        throw values.conflict(
            "primary_keys is set, but the mode '%s' does not match rows by key"
                .formatted(mode.label()),
            "Set the option mode=merge, or remove the keys.");
      }
      return Optional.empty();
    }
    if (mode == Mode.COMPLETE) {
      throw values.conflict(
          "the sink merges, but outputMode 'complete' replaces the table in each batch",
          "Use the output mode append or update.");
    }
    boolean overwritesStored = mode == Mode.OVERWRITE && !asksForMerge();
    if (!context.isStream()
        && given.isPresent()
        && mode != Mode.MERGE
        && !overwritesStored
        && !context.purpose().definesTable()) {
      throw values.conflict(
          "merge_cdc_options imply the mode 'merge', but the option mode is '%s'"
              .formatted(mode.label()),
          "Remove the mode. refresh=full rebuilds the table from the input's events.");
    }
    return Optional.of(new MergeParser(values).parse(context.isStream()));
  }

  /** A table's stored options make its appends merges, and leave the other modes their meaning. */
  private Mode impliedMode() {
    boolean appends = context.mode() == Mode.APPEND || context.mode() == Mode.ERROR;
    return !context.purpose().definesTable() && (asksForMerge() || (isMergeImplied() && appends))
        ? Mode.MERGE
        : context.mode();
  }

  private boolean isMergeImplied() {
    return IMPLIES_MERGE.options().stream().anyMatch(option -> values.has(option.key()));
  }

  private boolean asksForMerge() {
    return IMPLIES_MERGE.options().stream().anyMatch(option -> values.isOwn(option.key()));
  }

  /** The writer decides what becomes of earlier rows. Spark's default mode asks for nothing. */
  private Mode modeForCustomWriter() {
    checkKindOfFrame();
    Optional<Mode> given = values.given(SinkOptions.MODE);
    if ((given.isPresent() && (!context.isStream() || given.get() != context.mode()))
        || context.mode() == Mode.OVERWRITE
        || context.mode() == Mode.IGNORE) {
      throw values.conflict(
          "custom_writer decides how rows are written, but the mode '%s' is set too"
              .formatted(given.orElse(context.mode()).label()),
          "Remove the mode. refresh=full clears the sink's path before the writer runs.");
    }
    return context.mode() == Mode.COMPLETE ? Mode.COMPLETE : Mode.APPEND;
  }

  /** A topic only grows. Spark's default mode asks for nothing, as in its own Kafka sink. */
  private Mode modeForKafka() {
    Mode asked =
        values
            .given(SinkOptions.MODE)
            .orElse(context.mode() == Mode.ERROR ? Mode.APPEND : context.mode());
    if (asked != Mode.APPEND && !asked.isForStreamsOnly()) {
      throw unsupported(
          asked,
          " for format 'kafka'",
          "Use the mode append: a topic's records cannot be replaced.");
    }
    Mode agreed = agreedMode(asked);
    return agreed == Mode.UPDATE ? Mode.APPEND : agreed;
  }

  void checkForView() {
    checkKindOfFrame();
    if (values.given(SinkOptions.MODE).equals(Optional.of(Mode.MERGE))) {
      throw unsupported(Mode.MERGE, " for a view", "Remove it: a write replaces the view.");
    }
  }

  Refresh refresh() {
    if (!values.valueOf(SinkOptions.FULL_REFRESH)) {
      return values.valueOf(SinkOptions.REFRESH);
    }
    if (values.given(SinkOptions.REFRESH).orElse(Refresh.FULL) != Refresh.FULL) {
      throw values.conflict("full_refresh is true, but refresh is not 'full'", "Keep one of them.");
    }
    return Refresh.FULL;
  }

  private void checkKindOfFrame() {
    if (values.given(SinkOptions.AS_STREAM).orElse(context.isStream()) != context.isStream()) {
      throw values.conflict(
          "as_stream is %s, but the frame is a %s"
              .formatted(!context.isStream(), context.isStream() ? "stream" : "batch"),
          "Remove as_stream, or read the source the other way.");
    }
  }

  private PipelineException needsDelta(Mode mode, Format format) {
    return unsupported(
        mode,
        " for format '%s'".formatted(format.label()),
        "Use format=delta: plain files cannot change single rows.");
  }

  private PipelineException unsupported(Mode mode, String where, String remedy) {
    return values.unsupported(
        "mode '%s' is not supported%s".formatted(mode.label(), where), remedy);
  }
}
