package io.sluice.datafile;

import io.sluice.catalyst.Columns;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The columns of a file that get statistics, under their physical names. */
public record StatisticsPlan(List<Indexed> columns, int stringPrefixLength)
    implements Serializable {
  public static final StatisticsPlan ROW_COUNT_ONLY = new StatisticsPlan(List.of(), 0);

  /** A column, or a struct with the fields of it that are indexed. */
  public record Indexed(int ordinal, String name, DataType type, List<Indexed> fields)
      implements Serializable {}

  public static StatisticsPlan of(
      SparkSession session, TableDefinition table, StructType row, StructType physical) {
    List<String> partitionBy = table.layout().partitionBy();
    StructType dataColumns =
        Columns.filter(table.schema(), field -> !partitionBy.contains(field.name()));
    return new StatisticsPlan(
        select(row, physical, DeltaRules.indexedColumns(table, dataColumns)),
        DeltaRules.stringPrefixLength(session, table));
  }

  private static List<Indexed> select(StructType logical, StructType physical, StructType wanted) {
    List<Indexed> selected = new ArrayList<>();
    for (int ordinal = 0; ordinal < logical.size(); ordinal++) {
      StructField field = logical.fields()[ordinal];
      StructField stored = physical.fields()[ordinal];
      Optional<StructField> indexed = Columns.find(wanted, field.name());
      if (indexed.isPresent()) {
        List<Indexed> fields =
            field.dataType() instanceof StructType struct
                ? select(
                    struct, (StructType) stored.dataType(), (StructType) indexed.get().dataType())
                : List.of();
        selected.add(new Indexed(ordinal, stored.name(), field.dataType(), fields));
      }
    }
    return selected;
  }
}
