package io.sluice.format.delta.protocol;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.SqlTexts;
import io.sluice.interop.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.ColumnDefinition;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.DefaultValueExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.IdentityColumnSpec;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Turns declared columns into the schema that Delta stores for them. */
public final class DeclaredColumns {
  private DeclaredColumns() {}

  /** A table's columns with the metadata by which Delta knows generated and identity columns. */
  public static StructType schemaOf(List<Column> columns) {
    StructField[] fields = CatalogV2Util.v2ColumnsToStructType(Scala.<Column>seq(columns)).fields();
    for (int index = 0; index < fields.length; index++) {
      StructField field = fields[index];
      MetadataBuilder metadata = new MetadataBuilder().withMetadata(field.metadata());
      String generation = columns.get(index).generationExpression();
      if (generation != null) {
        metadata.putString(Columns.GENERATION, generation);
      }
      IdentityColumnSpec identity = columns.get(index).identityColumnSpec();
      if (identity != null) {
        metadata
            .putLong("delta.identity.start", identity.getStart())
            .putLong("delta.identity.step", identity.getStep())
            .putBoolean("delta.identity.allowExplicitInsert", identity.isAllowExplicitInsert());
      }
      fields[index] =
          new StructField(
              field.name(),
              withDefaultCollation(field.dataType()),
              field.nullable(),
              metadata.build());
    }
    return new StructType(fields);
  }

  /** Reads DDL, in which columns may be generated or have defaults as in {@code CREATE TABLE}. */
  public static StructType schemaOf(SparkSession session, String ddl) {
    try {
      return StructType.fromDDL(ddl);
    } catch (Exception notPlain) { // Scala does not declare ParseException.
      if (!ddl.matches("(?is).*\\b(generated|default)\\b.*")) {
        throw notPlain;
      }
      return in(SqlTexts.parse(session, "CREATE TABLE declared (" + ddl + "\n)", false))
          .orElseThrow();
    }
  }

  /**
   * Spark 4.2's SHOW CREATE TABLE spells the default out, and would store it in a form that 4.1
   * lacks.
   */
  private static DataType withDefaultCollation(DataType type) {
    if (type instanceof StructType struct) {
      return Columns.map(
          struct, field -> Columns.withType(field, withDefaultCollation(field.dataType())));
    }
    if (type instanceof ArrayType array) {
      return new ArrayType(withDefaultCollation(array.elementType()), array.containsNull());
    }
    if (type instanceof MapType map) {
      return new MapType(
          withDefaultCollation(map.keyType()),
          withDefaultCollation(map.valueType()),
          map.valueContainsNull());
    }
    return type instanceof StringType
        ? DataType.fromDDL(type.sql().replaceFirst("(?i) COLLATE UTF8_BINARY$", ""))
        : type;
  }

  /** Those of a CREATE or REPLACE; empty if its query gives them. */
  public static Optional<StructType> in(LogicalPlan node) {
    if (node instanceof V2CreateTableAsSelectPlan) {
      return Optional.empty();
    }
    ColumnDefinition.checkColumnDefinitions(node);
    List<ColumnDefinition> columns =
        Scala.list(
            node instanceof CreateTable create
                ? create.columns()
                : ((ReplaceTable) node).columns());
    return Optional.of(
        schemaOf(
            columns.stream().map(column -> folded(column).toV2Column("CREATE TABLE")).toList()));
  }

  /** Spark stores a default as its value too, which its optimizer would have worked out. */
  private static ColumnDefinition folded(ColumnDefinition column) {
    return (ColumnDefinition)
        column.transformUp(
            Plans.<Expression>everyNode(
                part ->
                    part instanceof DefaultValueExpression value
                        ? part.withNewChildren(
                            Scala.seq(List.of(Expressions.constant(value.child()))))
                        : part));
  }
}
