package io.sluice.run.step;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.name.Names;
import io.sluice.pipeline.NodeSpec;
import io.sluice.spec.Format;
import java.util.function.Consumer;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;

/**
 * Open-source Delta has no interval types, though Databricks has. A node stores them as text, which
 * casts back exactly.
 */
public final class Intervals {
  private static final String TYPE = Names.INTERVAL_AS_TEXT;

  private Intervals() {}

  public static Dataset<Row> stored(NodeSpec node, Dataset<Row> rows, Consumer<String> notices) {
    boolean writesDelta =
        node.sinks().stream()
            .flatMap(sink -> sink.targets().stream())
            .anyMatch(target -> target.format() == Format.DELTA);
    Dataset<Row> result = rows;
    for (StructField field : rows.schema().fields()) {
      if (writesDelta && field.dataType() instanceof AnsiIntervalType) {
        notices.accept(
            "Delta has no type %s, so column '%s' is stored as text; other nodes read it as an interval"
                .formatted(field.dataType().sql(), field.name()));
        String type = field.dataType().sql();
        Metadata marked = Columns.marked(field, TYPE, type).metadata();
        Column text = Expressions.column(field.name()).cast(DataTypes.StringType);
        result = NamedColumns.replace(result, field.name(), text.as(field.name(), marked));
      }
    }
    return result;
  }

  public static Dataset<Row> restored(Dataset<Row> rows) {
    Dataset<Row> result = rows;
    for (StructField field : rows.schema().fields()) {
      if (field.metadata().contains(TYPE) && field.dataType() instanceof StringType) {
        Column interval = Expressions.column(field.name()).cast(field.metadata().getString(TYPE));
        result = NamedColumns.replace(result, field.name(), interval.as(field.name()));
      }
    }
    return result;
  }
}
