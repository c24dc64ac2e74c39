package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.Names;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.Step;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The argument {@code override_schema}: types for some of a table's columns.
 *
 * @param needsAll false where each of several flows may bring other columns
 */
record TypeOverride(Yaml.Text ddl, StructType columns, boolean needsAll) {
  static TypeOverride of(Yaml.Text ddl, boolean needsAll) {
    StructType columns;
    try {
      columns = StructType.fromDDL(ddl.text());
    } catch (Exception invalid) { // Scala does not declare ParseException.
      throw new SqlMistake(
          ddl.location(),
          "override_schema is no list of columns and types",
          "Write it as in \"id BIGINT, price DECIMAL(9, 2)\".");
    }
    if (Stream.of(columns.fields()).anyMatch(column -> !column.nullable())) {
      throw SqlMistake.unsupported(
          ddl.location(),
          "NOT NULL in override_schema",
          "Give the whole schema, or add an expectation.");
    }
    return new TypeOverride(ddl, columns, needsAll);
  }

  Yaml step() {
    Step.Input rows = new Step.Previous();
    return new Yaml.BuiltIn(
        new FunctionStep(
            ddl.location(),
            "override_schema",
            (session, frames) -> cast(frames.apply(rows)),
            List.of(rows),
            Optional.of(ddl.text())));
  }

  private Dataset<Row> cast(Dataset<Row> rows) {
    Dataset<Row> typed = rows;
    for (StructField column : columns.fields()) {
      String name = column.name();
      if (Stream.of(rows.columns()).anyMatch(name::equalsIgnoreCase)) {
        typed = typed.withColumn(name, functions.col(Names.quoted(name)).cast(column.dataType()));
        typed = column.getComment().isEmpty() ? typed : typed.withMetadata(name, column.metadata());
      } else if (needsAll) {
        throw new PipelineException(
            ErrorCode.SCHEMA_MISMATCH,
            "override_schema names the column '%s', which the function does not return."
                .formatted(name),
            "It returns %s.".formatted(String.join(", ", rows.columns())));
      }
    }
    return typed;
  }
}
