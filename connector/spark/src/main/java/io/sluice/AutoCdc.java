package io.sluice;

import io.sluice.catalyst.Expressions;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.SinkSpec;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** A merging sink in the terms of DLT's AUTO CDC. */
final class AutoCdc {
  private AutoCdc() {}

  /** After the table's folder, and apart for each writer. */
  static String viewOf(SinkSpec sink) {
    String name =
        new Path(sink.target().path()).getName()
            + sink.sharing().name().map(writer -> "_" + writer).orElse("");
    return "pre_" + name.replaceAll("[^\\p{L}\\p{N}]+", "_");
  }

  /** An argument that is not set is left out. */
  static Map<String, Object> argumentsOf(SinkSpec sink) {
    MergeSpec merge = sink.merge().orElseThrow();
    Map<String, Object> arguments = new LinkedHashMap<>();
    arguments.put("target", sink.target().refusals().target());
    arguments.put("source", viewOf(sink));
    arguments.put("keys", merge.keys());
    List<String> sequence =
        merge.sequenceColumns().stream()
            .map(name -> Expressions.dottedName(List.of(name)))
            .toList();
    if (!sequence.isEmpty()) {
      arguments.put(
          "sequence_by",
          sequence.size() == 1
              ? sequence.get(0)
              : "struct(%s)".formatted(String.join(", ", sequence)));
    }
    arguments.put("stored_as_scd_type", merge.keepsHistory() ? 2 : 1);
    if (!merge.isSnapshot()) {
      arguments.put("ignore_null_updates", merge.ignoresNullUpdates());
      if (merge.ignoresSomeNullUpdates()) {
        MergeSpec.Selection list = merge.ignoredNulls();
        arguments.put(
            list.only()
                ? "ignore_null_updates_column_list"
                : "ignore_null_updates_except_column_list",
            list.names());
      }
    }
    merge.deleteWhere().ifPresent(sql -> arguments.put("apply_as_deletes", sql));
    merge.truncateWhere().ifPresent(sql -> arguments.put("apply_as_truncates", sql));
    if (merge.stored().only()) {
      arguments.put(
          "column_list",
          Stream.concat(
                  merge.keys().stream().filter(key -> !merge.stored().contains(key)),
                  merge.stored().names().stream())
              .toList());
    } else if (!merge.stored().names().isEmpty()) {
      arguments.put("except_column_list", merge.stored().names());
    }
    // DLT would track a stored sequence, and so never collapse two events.
    List<String> untracked =
        Stream.concat(
                merge.tracked().names().stream(),
                merge.sequenceColumns().stream().filter(merge.stored()::contains))
            .distinct()
            .toList();
    if (merge.tracked().only()) {
      arguments.put("track_history_column_list", merge.tracked().names());
    } else if (merge.keepsHistory() && !untracked.isEmpty()) {
      arguments.put("track_history_except_column_list", untracked);
    }
    return Collections.unmodifiableMap(arguments);
  }
}
