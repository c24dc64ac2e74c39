package io.sluice.schema;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeclaredColumns;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.spec.TargetSpec;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The schema that a write declares with {@code schema_definition}, if it does. */
public record DeclaredSchema(Optional<StructType> schema) {
  public static DeclaredSchema of(SparkSession session, TargetSpec spec) {
    return new DeclaredSchema(
        spec.schemaDefinition().map(text -> parse(session, text, spec.refusals())));
  }

  public boolean has(StructField column) {
    return schema
        .flatMap(fields -> Columns.find(fields, column.name()))
        .filter(field -> Columns.sameShape(field.dataType(), column.dataType()))
        .isPresent();
  }

  private static StructType parse(SparkSession session, String text, Refusals refusals) {
    try {
      StructType schema =
          text.stripLeading().startsWith("{")
              ? (StructType) DataType.fromJson(text)
              : DeclaredColumns.schemaOf(session, text);
      return DeltaRules.withoutCharTypes(schema);
    } catch (Exception malformed) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "option 'schema_definition' cannot be '%s': %s"
              .formatted(text, Refusals.reason(malformed)),
          "It takes DDL, such as 'id BIGINT NOT NULL, name STRING', or Spark's schema JSON.",
          malformed);
    }
  }
}
