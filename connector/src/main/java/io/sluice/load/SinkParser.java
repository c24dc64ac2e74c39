package io.sluice.load;

import static io.sluice.spec.SinkOptions.DELTA_FILES;
import static io.sluice.spec.SinkOptions.DELTA_WRITE;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.Mode;
import io.sluice.spec.Option;
import io.sluice.spec.PartitionOverwrite;
import io.sluice.spec.Refresh;
import io.sluice.spec.ResetMode;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.TransactionId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns a write's options into a {@link SinkSpec}, or refuses them. It needs no Spark. */
public final class SinkParser {
  private static final List<Option<?>> ALL =
      Stream.concat(
              SinkOptions.GROUPS.stream().flatMap(group -> group.options().stream()),
              Stream.<Option<?>>of(SinkOptions.SPARK_PARTITION_BY, SinkOptions.SPARK_CLUSTER_BY))
          .toList();

  private final OptionValues values;

  private SinkParser(OptionValues values) {
    this.values = values;
  }

  /** The frame's mode applies unless the options name one. */
  public static SinkSpec parse(Map<String, String> options, Mode frameMode) {
    String target =
        options.entrySet().stream()
            .filter(
                option ->
                    SinkOptions.PATH.match(option.getKey()).isPresent()
                        && option.getValue() != null)
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse("(no path)");
    return new SinkParser(new OptionValues(options, "", new Refusals(target))).parse(frameMode);
  }

  private SinkSpec parse(Mode frameMode) {
    values.requireKnown(ALL);
    String path =
        values
            .given(SinkOptions.PATH)
            .orElseThrow(
                () ->
                    values
                        .refusals()
                        .of(
                            ErrorCode.OPTION_MISSING,
                            "the write names no target",
                            "Pass the table's folder to save()."));
    TargetSpec target =
        new TargetParser(values, optionsOf(DELTA_WRITE, DELTA_FILES)).parse(path, Map.of());
    if (values.given(SinkOptions.AS_STREAM).orElse(false)) {
      throw values.conflict("as_stream is true, but the frame is a batch", "Remove as_stream.");
    }
    SinkSpec spec =
        new SinkSpec(
            target,
            quarantine(target),
            values.valueOf(SinkOptions.IS_QUARANTINE),
            mode(frameMode),
            refresh(),
            values.valueOf(SinkOptions.RESET_MODE),
            values.given(SinkOptions.REPLACE_WHERE),
            values.given(SinkOptions.PARTITION_OVERWRITE),
            values.given(SinkOptions.OVERWRITE_SCHEMA),
            sharing(),
            new ExpectationParser(values).parse(),
            transaction(),
            values.given(SinkOptions.USER_METADATA),
            values.given(SinkOptions.PIPELINE_NAME),
            values.given(SinkOptions.NODE_NAME));
    checkPartialOverwrite(spec);
    checkOverwriteSchema(spec);
    checkQuarantine(spec);
    return spec;
  }

  private Optional<TargetSpec> quarantine(TargetSpec target) {
    OptionValues own =
        new OptionValues(values.family(SinkOptions.QUARANTINE), "quarantine.", values.refusals());
    own.requireKnown(optionsOf(SinkOptions.TARGET, DELTA_FILES));
    // Beside a bucket's root there is only another bucket, which is nobody's default.
    Optional<String> beside =
        Optional.of(target.path().replaceFirst("(/\\.?)+$", ""))
            .filter(folder -> !folder.matches("([\\w+.-]+:(//[^/]*)?)?|(.*/)?\\.\\.?"))
            .map(folder -> folder + "_quarantine");
    return own.given(SinkOptions.PATH)
        .or(() -> beside)
        .filter(path -> !values.valueOf(SinkOptions.IS_QUARANTINE))
        .map(
            path ->
                new TargetParser(own, DELTA_FILES.options()).parse(path, target.storageOptions()));
  }

  private Mode mode(Mode frameMode) {
    Mode mode = values.given(SinkOptions.MODE).orElse(frameMode);
    return switch (mode) {
      case APPEND, OVERWRITE, ERROR, IGNORE -> mode;
      case ERRORIFEXISTS -> Mode.ERROR;
      case MERGE ->
          throw values
              .refusals()
              .of(
                  ErrorCode.UNSUPPORTED,
                  "mode 'merge' is not supported",
                  "Use append or overwrite: this version does not merge.");
      case COMPLETE, UPDATE ->
          throw values.conflict(
              "mode '%s' is for streams, but the frame is a batch"
                  .formatted(mode.name().toLowerCase(Locale.ROOT)),
              "Use append or overwrite.");
    };
  }

  private Refresh refresh() {
    if (!values.valueOf(SinkOptions.FULL_REFRESH)) {
      return values.valueOf(SinkOptions.REFRESH);
    }
    if (values.given(SinkOptions.REFRESH).orElse(Refresh.FULL) != Refresh.FULL) {
      throw values.conflict("full_refresh is true, but refresh is not 'full'", "Keep one of them.");
    }
    return Refresh.FULL;
  }

  private Sharing sharing() {
    Optional<String> id = values.given(SinkOptions.WRITER_ID);
    Optional<String> column = values.given(SinkOptions.WRITER_COLUMN);
    Optional<String> predicate = values.given(SinkOptions.WRITER_PREDICATE);
    boolean implied = id.isPresent() || column.isPresent() || predicate.isPresent();
    if (!values.given(SinkOptions.SHARED).orElse(implied)) {
      if (implied) {
        throw values.conflict(
            "shared is false, but a shared.* option is set", "Remove one of them.");
      }
      return new Sharing.Unshared();
    }
    Optional<String> writer =
        id.or(
            () ->
                values
                    .given(SinkOptions.PIPELINE_NAME)
                    .flatMap(
                        pipeline ->
                            values
                                .given(SinkOptions.NODE_NAME)
                                .map(node -> pipeline + "." + node)));
    if (predicate.isEmpty()) {
      return new Sharing.ByColumn(writer, column);
    }
    if (column.isPresent()) {
      throw values.conflict(
          "both shared.column and shared.where are set",
          "A table is shared by a column or by predicates: keep one.");
    }
    return new Sharing.ByPredicate(writer, predicate.get());
  }

  private Optional<TransactionId> transaction() {
    Optional<String> application = values.given(SinkOptions.TXN_APP_ID);
    Optional<Long> version = values.given(SinkOptions.TXN_VERSION);
    if (application.isPresent() != version.isPresent()) {
      throw values
          .refusals()
          .of(
              ErrorCode.OPTION_MISSING,
              "only one of txnAppId and txnVersion is set",
              "Set both, or neither.");
    }
    return application.map(id -> new TransactionId(id, version.orElseThrow()));
  }

  private void checkPartialOverwrite(SinkSpec spec) {
    if (spec.replaceWhere().isPresent() && isDynamic(spec)) {
      throw values.conflict(
          "both replaceWhere and partitionOverwriteMode=dynamic are set", "Keep one of them.");
    }
    if (spec.replaceWhere().isEmpty() && !isDynamic(spec)) {
      return;
    }
    String option = isDynamic(spec) ? "partitionOverwriteMode=dynamic" : "replaceWhere";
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
      throw values
          .refusals()
          .of(
              ErrorCode.SHARING_CONFLICT,
              "overwriteSchema would redefine other writers' rows",
              "Remove it: a shared table can only gain columns.");
    }
    boolean overwrites = spec.mode() == Mode.OVERWRITE || spec.refresh() != Refresh.INCREMENTAL;
    if (!overwrites || spec.replaceWhere().isPresent() || isDynamic(spec)) {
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

  private void checkQuarantine(SinkSpec spec) {
    if (spec.isQuarantine() && !values.family(SinkOptions.QUARANTINE).isEmpty()) {
      throw values.conflict(
          "is_quarantine makes the target the quarantine, but quarantine.* describes another",
          "Keep one of them.");
    }
    if (!spec.isQuarantine() && spec.quarantinesRows() && spec.quarantine().isEmpty()) {
      throw values
          .refusals()
          .of(
              ErrorCode.OPTION_MISSING,
              "the path has no folder name for its quarantine to be named after",
              "Set quarantine.path.");
    }
    if (spec.isQuarantine() && !spec.quarantinesRows() && spec.refresh() != Refresh.RESET) {
      throw values
          .refusals()
          .of(
              ErrorCode.OPTION_MISSING,
              "is_quarantine is true, but no rule quarantines rows",
              "Add an expect_or_quarantine rule.");
    }
  }

  private static boolean isDynamic(SinkSpec spec) {
    return spec.partitionOverwrite().equals(Optional.of(PartitionOverwrite.DYNAMIC));
  }

  private static List<Option<?>> optionsOf(SinkOptions.Group first, SinkOptions.Group second) {
    return Stream.concat(first.options().stream(), second.options().stream()).toList();
  }
}
