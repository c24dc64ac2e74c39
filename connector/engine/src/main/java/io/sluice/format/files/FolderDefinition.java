package io.sluice.format.files;

import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.spec.Layout;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * What a folder of plain files holds. The files alone do not say: text has no types, and a folder's
 * name has none either.
 *
 * @param source Spark's name for the format
 * @param schema Spark's JSON, with the partition columns
 * @param dialect the options that a reader of text files must be given
 */
public record FolderDefinition(
    String source, String schema, List<String> partitionBy, Map<String, String> dialect) {
  static FolderDefinition of(TargetSpec spec, StructType schema, Layout layout) {
    Map<String, String> dialect =
        new TreeMap<>(spec.format().isText() ? spec.fileOptions() : Map.of());
    dialect.remove(SinkOptions.COMPRESSION.key());
    dialect.remove(SinkOptions.MAX_RECORDS_PER_FILE.key());
    return new FolderDefinition(
        spec.format().source(), schema.json(), layout.partitionBy(), dialect);
  }

  public StructType columns() {
    return (StructType) DataType.fromJson(schema);
  }

  public TableDefinition asTable() {
    return new TableDefinition(
        columns(), new Layout(partitionBy, List.of()), Map.of(), Optional.empty());
  }
}
