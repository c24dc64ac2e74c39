package io.sluice.datafile;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.format.delta.protocol.TableDefinition;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Names each partition of a target by one text, so that sets of partitions are cheap to compare.
 */
public record PartitionKeys(SparkSession session, TableDefinition target) {
  /** The key of a row that has the partition columns. */
  public Column key() {
    return functions.to_json(
        functions.array(
            target.layout().partitionBy().stream()
                .map(name -> Expressions.column(name).cast(DataTypes.StringType))
                .toArray(Column[]::new)));
  }

  /** The keys of the partitions that new files fill. */
  public Set<String> of(List<NewFile> files) {
    PartitionValues values = new PartitionValues(session, target);
    StructType columns = Columns.select(target.schema(), target.layout().partitionBy());
    UnaryOperator<InternalRow> key =
        new RowCompiler(session, columns).projection(List.of(List.of(key()))).openProjection(0);
    return files.stream()
        .map(file -> key.apply(values.row(file.partitionValues())).getString(0))
        .collect(Collectors.toSet());
  }
}
