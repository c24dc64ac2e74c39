package io.sluice.format.delta.protocol;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Sessions;
import io.sluice.interop.Scala;
import io.sluice.spec.Layout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.connector.expressions.ClusterByTransform;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.delta.DeltaColumnMapping;
import org.apache.spark.sql.delta.DeltaConfigs;
import org.apache.spark.sql.delta.NoMapping$;
import org.apache.spark.sql.delta.actions.Format;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.actions.Protocol;
import org.apache.spark.sql.delta.commands.cdc.CDCReader;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.delta.constraints.Constraints;
import org.apache.spark.sql.delta.schema.InvariantViolationException;
import org.apache.spark.sql.delta.schema.SchemaMergingUtils;
import org.apache.spark.sql.delta.schema.SchemaUtils;
import org.apache.spark.sql.delta.skipping.clustering.ClusteredTableUtils;
import org.apache.spark.sql.delta.skipping.clustering.temp.ClusterBySpec;
import org.apache.spark.sql.delta.stats.StatisticsCollection;
import org.apache.spark.sql.delta.stats.StatsCollectionUtils;
import org.apache.spark.sql.delta.util.PartitionUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What delta-spark would accept and write, asked of delta-spark itself so that the two routes
 * cannot disagree. The checks throw Delta's own exceptions, some of them undeclared.
 */
public final class DeltaRules {
  private DeltaRules() {}

  /** A condition that every row of a table must satisfy. */
  public record Check(String description, Column condition) {}

  /** The constraints that a table's definition states. Each NOT NULL is a path of field names. */
  public record TableConstraints(List<List<String>> notNull, List<Check> checks) {}

  /** The clustering columns are not part of Delta's metadata. */
  public static TableDefinition definitionOf(Metadata metadata, List<String> clusterBy) {
    return new TableDefinition(
        metadata.schema(),
        new Layout(Scala.list(metadata.partitionColumns()), clusterBy),
        Scala.javaMap(metadata.configuration()),
        Optional.ofNullable(metadata.description()));
  }

  /** CHAR and VARCHAR become strings with a length in their metadata. */
  public static StructType withoutCharTypes(StructType schema) {
    return CharVarcharUtils.replaceCharVarcharWithStringInSchema(schema);
  }

  /** Checks the values of {@code delta.*} properties, and gives their keys Delta's spelling. */
  public static Map<String, String> normalize(Map<String, String> properties) {
    return properties.isEmpty()
        ? properties
        : Scala.javaMap(DeltaConfigs.validateConfigurations(Scala.map(properties)));
  }

  /** Whether Delta refuses a property for its key alone. */
  public static boolean isUnknown(String key, String value) {
    try {
      normalize(Map.of(key, value));
      return false;
    } catch (Exception refused) {
      return refused instanceof SparkThrowable known
          && "DELTA_UNKNOWN_CONFIGURATION".equals(known.getCondition());
    }
  }

  public static void checkUniqueNames(StructType schema) {
    SchemaMergingUtils.checkColumnNameDuplication(schema, "METADATA_UPDATE", false);
  }

  public static void checkNames(TableDefinition table) {
    if (!table.mapsColumns()) {
      SchemaUtils.checkSchemaFieldNames(table.schema(), NoMapping$.MODULE$);
    }
  }

  public static void checkSchema(SparkSession session, TableDefinition table) {
    checkUniqueNames(table.schema());
    for (var unsupported : Scala.list(SchemaUtils.findUnsupportedDataTypes(table.schema()))) {
      throw new IllegalArgumentException(
          "Delta cannot store column %s of type %s"
              .formatted(unsupported.column(), unsupported.dataType().sql()));
    }
    SchemaUtils.removeUnenforceableNotNullConstraints(
        table.schema(), Sessions.classic(session).sessionState().conf());
    Metadata metadata = unmapped(table);
    StatisticsCollection.validateDeltaStatsColumns(metadata);
    CDCReader.checkMetadataChange(session, metadata, metadata);
  }

  public static void checkLayout(TableDefinition table) {
    PartitionUtils.validatePartitionColumn(
        table.schema(), Scala.seq(table.layout().partitionBy()), false);
    List<String> clusterBy = table.layout().clusterBy();
    if (!clusterBy.isEmpty()) {
      ClusteredTableUtils.validateNumClusteringColumns(
          Scala.seq(
              clusterBy.stream()
                  .map(name -> Scala.<String>seq(Expressions.nameParts(name)))
                  .toList()),
          Scala.none());
      ClusteredTableUtils.validateClusteringColumnsInStatsSchema(
          Protocol.apply(1, 2), unmapped(table), clusterSpec(clusterBy));
    }
  }

  public static TableConstraints constraints(SparkSession session, TableDefinition table) {
    List<List<String>> notNull = new ArrayList<>();
    List<Check> checks = new ArrayList<>();
    for (Constraint constraint : Scala.list(Constraints.getAll(unmapped(table), session))) {
      if (constraint instanceof Constraints.NotNull required) {
        notNull.add(Scala.list(required.column()));
      } else {
        Constraints.Check check = (Constraints.Check) constraint;
        String name =
            check.name().startsWith("__CHAR_VARCHAR")
                ? "the length limit"
                : "constraint " + check.name();
        checks.add(
            new Check(
                name + " " + check.expression().sql(), ExpressionUtils.column(check.expression())));
      }
    }
    return new TableConstraints(notNull, checks);
  }

  /** Whether delta-spark refused a row for a constraint. */
  public static boolean isViolation(Throwable failure) {
    return failure instanceof InvariantViolationException;
  }

  /** The same columns in the same order, with the names and ids that data files must carry. */
  public static StructType physicalSchema(TableDefinition table, StructType columns) {
    Metadata metadata = metadata(table.schema(), table.layout(), table.properties());
    return DeltaColumnMapping.createPhysicalSchema(
        columns, table.schema(), metadata.columnMappingMode(), true);
  }

  /** The part of a schema for which the table's properties ask for statistics. */
  public static StructType indexedColumns(TableDefinition table, StructType columns) {
    return StatisticsCollection.getIndexedColumns(
        Scala.seq(List.of()),
        StatisticsCollection.configuredDeltaStatsColumnSpec(unmapped(table)),
        columns,
        NoMapping$.MODULE$);
  }

  public static int stringPrefixLength(SparkSession session, TableDefinition table) {
    return StatsCollectionUtils.getDataSkippingStringPrefixLength(session, unmapped(table));
  }

  /** A short string that is not greater than the given one. */
  public static @Nullable String lowerBound(String minimum, int prefixLength) {
    return StatisticsCollection.truncateMinStringAgg(prefixLength, minimum);
  }

  /** A short string that is not less than the given one; null if there is none. */
  public static @Nullable String upperBound(String maximum, int prefixLength) {
    return StatisticsCollection.truncateMaxStringAgg(prefixLength, maximum);
  }

  /** A partition value as the log stores it. Timestamps are in UTC, so every reader agrees. */
  public static String partitionText(Object value, DataType type) {
    return PartitionUtils.literalToNormalizedString(
        new Literal(value, type), scala.Option.apply("UTC"), true);
  }

  public static ClusterBySpec clusterSpec(List<String> columns) {
    return ClusterBySpec.fromColumnNames(Scala.seq(columns));
  }

  /** New columns have no physical names until delta-spark commits them. */
  private static Metadata unmapped(TableDefinition table) {
    Map<String, String> properties = new HashMap<>(table.properties());
    properties.remove("delta.columnMapping.mode");
    return metadata(
        DeltaColumnMapping.dropColumnMappingMetadata(table.schema()), table.layout(), properties);
  }

  private static Metadata metadata(
      StructType schema, Layout layout, Map<String, String> properties) {
    return new Metadata(
        "",
        null,
        null,
        new Format("parquet", Scala.map(Map.of())),
        schema.json(),
        Scala.seq(layout.partitionBy()),
        Scala.map(properties),
        Scala.none());
  }

  /** The transform by which Spark knows a clustered table. */
  public static Transform clustering(List<String> columns) {
    return new ClusterByTransform(clusterSpec(columns).columnNames());
  }
}
