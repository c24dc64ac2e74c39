package io.sluice.options;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.error.ErrorCode;
import io.sluice.name.Names;
import io.sluice.spec.MergeOptions;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads the options of a CDC merge, and refuses those that contradict each other. */
record MergeParser(OptionValues values) {

  MergeSpec parse(boolean isStream) {
    boolean keepsHistory = values.valueOf(MergeOptions.SCD_TYPE) == 2;
    MergeSpec spec =
        new MergeSpec(
            keys(),
            ordering(isStream),
            keepsHistory,
            values.given(MergeOptions.DELETE_WHERE),
            values.given(MergeOptions.TRUNCATE_WHERE),
            selection(MergeOptions.INCLUDE, MergeOptions.EXCLUDE),
            selection(MergeOptions.TRACK, MergeOptions.TRACK_EXCEPT),
            ignoredNulls(),
            values.valueOf(MergeOptions.NULL_EQUALS_NULL),
            Names.unquoted(values.valueOf(MergeOptions.START_COLUMN).strip()),
            Names.unquoted(values.valueOf(MergeOptions.END_COLUMN).strip()),
            values.given(MergeOptions.PRUNE_BEFORE),
            values.given(MergeOptions.NO_RESTORE_AFTER));
    if (keepsHistory) {
      checkHistory(spec);
    } else {
      values.forbid(
          List.of(
              MergeOptions.TRACK,
              MergeOptions.TRACK_EXCEPT,
              MergeOptions.START_COLUMN,
              MergeOptions.END_COLUMN),
          "applies to scd_type=2 only",
          "Set scd_type=2, or remove it.");
    }
    for (String key : spec.keys()) {
      if (!spec.stored().only() && !spec.stored().contains(key)) {
        throw values.conflict(
            "exclude_columns names the key '%s'".formatted(key),
            "Remove it there: the target needs its keys.");
      }
    }
    if (values.valueOf(SinkOptions.IS_QUARANTINE)) {
      throw values.conflict(
          "is_quarantine is true, but the sink merges", "Append the rejected rows instead.");
    }
    return spec;
  }

  private List<String> keys() {
    List<String> own = ColumnList.parse(values, MergeOptions.KEYS);
    List<String> ofSink = ColumnList.parse(values, MergeOptions.SINK_KEYS);
    if (own.isEmpty() && ofSink.isEmpty()) {
      throw values.missing(
          "the modes 'merge' and 'update' match rows by key, but no key is set",
          "Name the key columns in primary_keys.");
    }
    boolean same =
        own.size() == ofSink.size() && own.stream().allMatch(key -> MergeSpec.isAmong(key, ofSink));
    if (!own.isEmpty() && !ofSink.isEmpty() && !same) {
      throw values.conflict(
          "primary_keys and merge_cdc_options.primary_keys name different columns",
          "Keep one of them.");
    }
    return own.isEmpty() ? ofSink : own;
  }

  private MergeSpec.Ordering ordering(boolean isStream) {
    if (values.valueOf(MergeOptions.FROM_SNAPSHOT)) {
      values.forbid(
          List.of(
              MergeOptions.ORDER_BY,
              MergeOptions.ORDER_BY_EXPRESSION,
              MergeOptions.FLOWS,
              MergeOptions.DELETE_WHERE,
              MergeOptions.TRUNCATE_WHERE,
              MergeOptions.PRUNE_BEFORE),
          "is for change events, but from_snapshot is true",
          "Remove it: snapshot_version orders snapshots, and a missing key is a delete.");
      if (isStream) {
        throw values.conflict(
            "from_snapshot is true, but a stream's batch is not the whole data set",
            "Write each snapshot as a batch.");
      }
      Optional<String> type = values.given(MergeOptions.SNAPSHOT_VERSION_TYPE);
      Optional<String> version = values.given(MergeOptions.SNAPSHOT_VERSION);
      if (version.isEmpty()) {
        values.forbid(
            List.of(MergeOptions.SNAPSHOT_VERSION_TYPE, MergeOptions.SNAPSHOT_NOTE),
            "is set, but snapshot_version is not",
            "Set merge_cdc_options.snapshot_version, or remove it.");
      }
      return new MergeSpec.BySnapshot(
          type.isPresent() ? version : version.map(String::strip),
          type,
          values.given(MergeOptions.SNAPSHOT_NOTE),
          values.valueOf(MergeOptions.ALLOW_EMPTY_SNAPSHOT));
    }
    values.forbid(
        List.of(
            MergeOptions.SNAPSHOT_VERSION,
            MergeOptions.SNAPSHOT_VERSION_TYPE,
            MergeOptions.SNAPSHOT_NOTE,
            MergeOptions.ALLOW_EMPTY_SNAPSHOT),
        "is set, but from_snapshot is not true",
        "Set merge_cdc_options.from_snapshot=true, or remove it.");
    List<String> sequence = ColumnList.parse(values, MergeOptions.ORDER_BY);
    if (!sequence.isEmpty()) {
      String columns = sequence.stream().map(Names::quoted).collect(Collectors.joining(", "));
      String sql = values.given(MergeOptions.ORDER_BY_EXPRESSION).orElse(columns);
      return new MergeSpec.BySequence(
          sequence, sql, nameOf(sql, MergeOptions.ORDER_BY_EXPRESSION), flows());
    }
    values.refuse(
        List.of(
            MergeOptions.ORDER_BY_EXPRESSION,
            MergeOptions.FLOWS,
            MergeOptions.TRUNCATE_WHERE,
            MergeOptions.PRUNE_BEFORE),
        ErrorCode.OPTION_MISSING,
        "needs a sequence",
        "Set merge_cdc_options.order_by.");
    return new MergeSpec.ByArrival();
  }

  private Map<String, List<String>> flows() {
    JsonOption json = new JsonOption(values, MergeOptions.FLOWS);
    Map<String, List<String>> flows = new HashMap<>();
    for (JsonNode entry : json.entries()) {
      Map<String, JsonNode> flow = json.fields(entry, "a flow", List.of("node_name", "order_by"));
      flows.put(
          json.text(flow.get("node_name"), "a flow's node_name"),
          nameOf(json.text(flow.get("order_by"), "a flow's order_by"), MergeOptions.FLOWS));
    }
    return flows;
  }

  private List<String> nameOf(String sequence, Option<String> option) {
    try {
      return SequenceNames.of(sequence);
    } catch (IllegalArgumentException mistake) {
      throw values.invalid(
          option, "a sequence cannot be read: " + mistake.getMessage(), "Correct its SQL.");
    }
  }

  private void checkHistory(MergeSpec spec) {
    if (spec.ordering() instanceof MergeSpec.ByArrival) {
      throw values.missing(
          "scd_type is 2, but nothing orders the versions",
          "Set merge_cdc_options.order_by, or from_snapshot.");
    }
    values.forbid(
        List.of(MergeOptions.TRUNCATE_WHERE),
        "applies to scd_type=1 only",
        "Remove it, or send a delete for each key.");
    if (spec.startColumn().equalsIgnoreCase(spec.endColumn())) {
      throw values.conflict(
          "the start and the end column are both '%s'".formatted(spec.endColumn()),
          "Rename one of them.");
    }
    if (spec.keys().stream().anyMatch(key -> MergeSpec.isAmong(key, spec.intervalColumns()))) {
      throw values.conflict(
          "primary_keys names the start or the end column",
          "Leave it out: a key has all of its versions.");
    }
    for (String column : spec.tracked().names()) {
      if (spec.tracked().only()
          && !spec.stored().contains(column)
          && !MergeSpec.isAmong(column, spec.keys())) {
        throw values.conflict(
            "track_history_columns names '%s', which the target does not store".formatted(column),
            "Remove it there, or store it: see include_columns and exclude_columns.");
      }
    }
  }

  private MergeSpec.Selection ignoredNulls() {
    MergeSpec.Selection listed =
        selection(MergeOptions.IGNORE_NULLS_IN, MergeOptions.IGNORE_NULLS_EXCEPT);
    if (listed.names().isEmpty()) {
      return new MergeSpec.Selection(!values.valueOf(MergeOptions.IGNORE_NULL_UPDATES), List.of());
    }
    if (!values.given(MergeOptions.IGNORE_NULL_UPDATES).orElse(true)) {
      throw values.conflict(
          "ignore_null_updates is false, but it has a list of columns",
          "Remove one of the two; the list alone is enough.");
    }
    return listed;
  }

  private MergeSpec.Selection selection(Option<String> only, Option<String> except) {
    List<String> listed = ColumnList.parse(values, only);
    List<String> left = ColumnList.parse(values, except);
    if (!listed.isEmpty() && !left.isEmpty()) {
      throw values.conflict(
          "both %s and %s are set".formatted(only.key(), except.key()), "Keep one of them.");
    }
    return new MergeSpec.Selection(!listed.isEmpty(), listed.isEmpty() ? left : listed);
  }
}
