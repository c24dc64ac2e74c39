package io.sluice.options;

import static io.sluice.spec.SinkOptions.DELTA_FILES;
import static io.sluice.spec.SinkOptions.DELTA_WRITE;

import io.sluice.error.ErrorCode;
import io.sluice.name.Names;
import io.sluice.spec.CustomWriterSpec;
import io.sluice.spec.Expectation;
import io.sluice.spec.Format;
import io.sluice.spec.KafkaOptions;
import io.sluice.spec.KafkaSinkSpec;
import io.sluice.spec.Layout;
import io.sluice.spec.Mode;
import io.sluice.spec.OverwriteCondition;
import io.sluice.spec.ProvenanceOptions;
import io.sluice.spec.Refresh;
import io.sluice.spec.ResetMode;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkKind;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.TransactionId;
import io.sluice.spec.WriterOptions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the options of one sink that stores rows. */
public record SinkParser(
    OptionValues values, WriteContext context, List<Expectation> rules, TableDirectory tables) {

  /** Of a write's sinks, at most one keeps the quarantine. */
  SinkSpec parse(boolean keepsQuarantine) {
    Optional<CustomWriterSpec> customWriter = customWriter();
    TargetParser targets = new TargetParser(values, SinkOptions.of(DELTA_WRITE, DELTA_FILES));
    Optional<KafkaSinkSpec> kafka = kafka(targets);
    TargetSpec target =
        kafka
            .map(new KafkaSinkParser(values)::target)
            .orElseGet(() -> targets.parse(path(customWriter), Map.of()));
    SinkKind kind =
        customWriter
            .<SinkKind>map(SinkKind.Custom::new)
            .or(() -> kafka.map(SinkKind.Topic::new))
            .orElse(SinkKind.storing(target));
    ModeParser modes = new ModeParser(values, context);
    Mode mode = modes.mode(kind, target.format());
    SinkSpec spec =
        new SinkSpec(
            target,
            kind,
            keepsQuarantine ? quarantine(target) : Optional.empty(),
            values.valueOf(SinkOptions.IS_QUARANTINE),
            context.isStream(),
            mode,
            kind.isExternal() ? Optional.empty() : modes.merge(mode),
            modes.refresh(),
            values.valueOf(SinkOptions.RESET_MODE),
            condition(),
            values.given(SinkOptions.PARTITION_OVERWRITE),
            values.given(SinkOptions.OVERWRITE_SCHEMA),
            SharingParser.parse(values),
            rules,
            transaction(),
            values.given(SinkOptions.USER_METADATA),
            values.given(SinkOptions.PIPELINE_NAME),
            values.given(SinkOptions.NODE_NAME),
            values.given(ProvenanceOptions.RUN_ID),
            values.given(ProvenanceOptions.STAMP));
    if (context.isStream()) {
      SinkLimits.checkStream(values, spec.refresh());
    }
    checkPartialOverwrite(spec);
    checkOverwriteSchema(spec);
    checkQuarantine(spec, keepsQuarantine);
    return spec;
  }

  private String path(Optional<CustomWriterSpec> customWriter) {
    if (!values.has(SinkOptions.PATH.key())) {
      values.refuse(
          KafkaOptions.ALL,
          ErrorCode.OPTION_MISSING,
          "is set, but the format is not 'kafka'",
          "Set the option format=kafka.");
    }
    Optional<String> path =
        values.given(SinkOptions.PATH).or(() -> customWriter.map(CustomWriterSpec::name));
    if (path.isEmpty()) {
      throw values.missing(
          "the write names no target",
          "Set path, as save(path) and start(path) do, or table_name, pipeline_view_name or"
              + " custom_writer.");
    }
    return path.get();
  }

  private Optional<KafkaSinkSpec> kafka(TargetParser targets) {
    if (!KafkaSinkParser.isMeant(values)) {
      return Optional.empty();
    }
    if (!targets.applyWriterCalls().equals(Layout.NONE)) {
      throw values.conflict(
          "partitionBy and clusterBy do not apply to format 'kafka'",
          "Set key_columns: Kafka partitions records by their key.");
    }
    return Optional.of(new KafkaSinkParser(values).parse());
  }

  private Optional<CustomWriterSpec> customWriter() {
    Optional<String> name = values.given(SinkOptions.CUSTOM_WRITER);
    if (name.isEmpty()) {
      values.refuse(
          List.of(SinkOptions.CUSTOM_WRITER_ARGUMENT),
          ErrorCode.OPTION_MISSING,
          "is set, but custom_writer is not",
          "Name the writer's class, or remove its arguments.");
      return Optional.empty();
    }
    SinkLimits.checkCustomWriter(values);
    return Optional.of(
        new CustomWriterSpec(
            name.get().strip(),
            Map.copyOf(values.family(SinkOptions.CUSTOM_WRITER_ARGUMENT)),
            values.given(SinkOptions.PATH).isPresent()));
  }

  private Optional<TargetSpec> quarantine(TargetSpec target) {
    OptionValues own =
        new OptionValues(values.family(SinkOptions.QUARANTINE), "quarantine.", values.refusals());
    own.requireKnown(
        Stream.concat(
                SinkOptions.of(SinkOptions.TARGET, DELTA_FILES).stream(),
                WriterOptions.all().stream())
            .toList());
    TableNames.locate(own, tables);
    Optional<String> beside =
        values
            .given(SinkOptions.PATH)
            .flatMap(path -> Names.beside(path, SinkSpec.QUARANTINE_SUFFIX));
    Optional<String> path = own.given(SinkOptions.PATH).or(() -> beside);
    if (path.isEmpty() || values.valueOf(SinkOptions.IS_QUARANTINE)) {
      return Optional.empty();
    }
    return Optional.of(
        new TargetParser(own, DELTA_FILES.options())
            .parse(path.get(), target.storageOptions())
            .encryptedLike(target));
  }

  private Optional<OverwriteCondition> condition() {
    Optional<String> option = values.given(SinkOptions.REPLACE_WHERE);
    if (option.isPresent() && context.where().isPresent()) {
      throw values.conflict(
          "the statement has a condition, and the option replaceWhere another",
          "Keep one of them.");
    }
    return option.map(text -> new OverwriteCondition(text, Optional.empty())).or(context::where);
  }

  private Optional<TransactionId> transaction() {
    Optional<String> application = values.given(SinkOptions.TXN_APP_ID);
    Optional<Long> version = values.given(SinkOptions.TXN_VERSION);
    if (application.isPresent() != version.isPresent()) {
      throw values.missing("only one of txnAppId and txnVersion is set", "Set both, or neither.");
    }
    return application.map(id -> new TransactionId(id, version.orElseThrow()));
  }

  private void checkPartialOverwrite(SinkSpec spec) {
    if (spec.replaceWhere().isPresent() && spec.overwritesPartitions()) {
      throw values.conflict(
          "both replaceWhere and partitionOverwriteMode=dynamic are set", "Keep one of them.");
    }
    if (!spec.overwritesInPart()) {
      return;
    }
    String option = spec.overwritesPartitions() ? "partitionOverwriteMode=dynamic" : "replaceWhere";
    if (spec.refresh() != Refresh.INCREMENTAL) {
      throw values.conflict(
          option + " replaces some rows, but refresh replaces all of them", "Keep one of them.");
    }
    if (spec.mode() != Mode.OVERWRITE) {
      throw values.conflict(
          option + " is set, but the mode is not overwrite",
          "Use mode overwrite, or remove the option.");
    }
  }

  private void checkOverwriteSchema(SinkSpec spec) {
    if (!spec.overwriteSchema().orElse(false)) {
      return;
    }
    if (!(spec.sharing() instanceof Sharing.Unshared)) {
      throw values.refusal(
          ErrorCode.SHARING_CONFLICT,
          "overwriteSchema would redefine other writers' rows",
          "Remove it: a shared table can only gain columns.");
    }
    boolean overwrites =
        spec.mode() == Mode.OVERWRITE
            || spec.mode() == Mode.COMPLETE
            || spec.refresh() != Refresh.INCREMENTAL;
    if (!overwrites || spec.overwritesInPart()) {
      throw values.conflict(
          "overwriteSchema is set, but the write does not replace the whole table",
          "Remove it, or overwrite the whole table.");
    }
    if (spec.resetMode() == ResetMode.TRUNCATE) {
      throw values.conflict(
          "overwriteSchema replaces the schema, but reset_mode=truncate keeps it",
          "Keep one of them.");
    }
  }

  private void checkQuarantine(SinkSpec spec, boolean keepsQuarantine) {
    if (!(spec.sharing() instanceof Sharing.Unshared)
        && spec.quarantine().filter(table -> table.format() != Format.DELTA).isPresent()) {
      throw values.unsupported(
          "the quarantine of a shared table is shared too, which is not supported for format '%s'"
              .formatted(spec.quarantine().get().format().label()),
          "Remove quarantine.format.");
    }
    if (spec.isQuarantine() && !values.family(SinkOptions.QUARANTINE).isEmpty()) {
      throw values.conflict(
          "is_quarantine makes the target the quarantine, but quarantine.* describes another",
          "Keep one of them.");
    }
    if (keepsQuarantine
        && !spec.isQuarantine()
        && spec.quarantinesRows()
        && spec.quarantine().isEmpty()) {
      throw values.missing(
          "the sink has no folder name for its quarantine to be named after",
          "Set quarantine.path or quarantine.table_name.");
    }
    if (spec.isQuarantine() && !spec.quarantinesRows() && spec.refresh() != Refresh.RESET) {
      throw values.missing(
          "is_quarantine is true, but no rule quarantines rows",
          "Add an expect_or_quarantine rule.");
    }
  }
}
