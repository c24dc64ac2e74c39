package io.sluice.merge.state;

import io.sluice.datafile.NewFile;
import io.sluice.merge.row.RowLayout;
import io.sluice.spec.MergeSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * One version of a writer's hidden state, as its JSON file has it.
 *
 * @param readVersion the table's version before the commit that switched to this one
 * @param treatment for each column, how its values combined; stored events combine that way again
 * @param schema of the runs' files, as Spark's JSON
 * @param truncatedAt in {@code SequenceText}'s form, as the snapshot is
 * @param snapshotNote what the last snapshot's write gave with its version
 * @param runs oldest first; for each key, the rows of the highest generation count
 * @param ages null in a state that has never recorded them
 * @param orderBy the sequence of each node that has merged, and under "" that of writes without a
 *     node; null in version 1 of the format
 * @param tableSchema with the columns' physical names; null if only the table's log has those
 * @param digest of the rows; null in version 1 of the format
 */
public record Manifest(
    long readVersion,
    long generation,
    Settings settings,
    List<String> sequenceColumns,
    Map<String, String> treatment,
    String schema,
    @Nullable String truncatedAt,
    @Nullable String snapshot,
    @Nullable String snapshotNote,
    List<Run> runs,
    @Nullable GenerationTimes ages,
    @Nullable Map<String, List<String>> orderBy,
    @Nullable String tableSchema,
    @Nullable RowDigest digest) {

  /** What all merges into one table must agree on. */
  public record Settings(List<String> keys, String ordering, List<String> interval) {
    public static Settings of(MergeSpec spec) {
      String ordering = spec.sequenceColumns().isEmpty() ? "no order_by" : "order_by";
      return new Settings(
          lowerCase(spec.keys()).stream().sorted().toList(),
          spec.isSnapshot() ? "from_snapshot" : ordering,
          lowerCase(spec.intervalColumns()));
    }

    String describe() {
      return "the keys %s, %s and %s"
          .formatted(
              keys, ordering, interval.isEmpty() ? "scd_type 1" : "scd_type 2 in " + interval);
    }
  }

  /** The files that one merge, or one compaction, wrote into a folder. */
  public record Run(String folder, List<NewFile> files) {
    public long rows() {
      return files.stream().mapToLong(NewFile::rows).sum();
    }
  }

  static List<String> lowerCase(List<String> names) {
    return names.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
  }

  Manifest with(
      long readVersion,
      List<Run> runs,
      @Nullable GenerationTimes ages,
      @Nullable String tableSchema,
      @Nullable RowDigest digest) {
    return new Manifest(
        readVersion,
        generation,
        settings,
        sequenceColumns,
        treatment,
        schema,
        truncatedAt,
        snapshot,
        snapshotNote,
        runs,
        ages,
        orderBy,
        tableSchema,
        digest);
  }

  public StructType rowSchema() {
    return (StructType) DataType.fromJson(schema);
  }

  public DataType sequenceType() {
    return rowSchema().apply(RowLayout.SEQUENCE).dataType();
  }
}
