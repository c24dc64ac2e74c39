package io.sluice.datafile;

import static io.sluice.testing.TestSpark.session;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.testing.GeneratedCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.ConstantFolding;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.stats.DataFiltersBuilder;
import org.apache.spark.sql.delta.stats.DeltaDataSkippingType;
import org.apache.spark.sql.delta.stats.StatsColumn;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.jdk.javaapi.CollectionConverters;

/**
 * For every Spark type and seeded files of awkward values: whatever a filter finds when every file
 * is read lies in the files that Delta's data skipping keeps.
 */
@ExtendWith(GeneratedCode.class)
@Tag("slow")
class StatisticsPropertyTest extends TableTest {
  private static final long SEED = Long.getLong("seed", 2013);
  private static final int FILES = 12;
  private static final String ROCKET = "\uD83D\uDE80";
  private static final String K32 = "k".repeat(32);

  /**
   * SQL literals for each type. Delta orders the first group, and counts only NULLs for the rest.
   */
  private static final Map<String, List<String>> ORDERED =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("TINYINT", List.of("-128", "0", "5", "127")),
              Map.entry("SMALLINT", List.of("-32768", "0", "7", "32767")),
              Map.entry("INT", List.of("-2147483648", "-1", "9", "2147483647")),
              Map.entry(
                  "BIGINT",
                  List.of(
                      "-9223372036854775808",
                      "9007199254740993",
                      "9007199254740992",
                      "9223372036854775807")),
              Map.entry(
                  "FLOAT",
                  List.of(
                      "'NaN'",
                      "'-Infinity'",
                      "'Infinity'",
                      "'-0.0'",
                      "0",
                      "0.1",
                      "'1.4E-45'",
                      "'3.4028235E38'")),
              Map.entry(
                  "DOUBLE",
                  List.of(
                      "'NaN'",
                      "'-Infinity'",
                      "'Infinity'",
                      "'-0.0'",
                      "0",
                      "4.5",
                      "'4.9E-324'",
                      "'2E23'")),
              Map.entry("DECIMAL(9,2)", List.of("-9999999.99", "0", "0.01", "100")),
              Map.entry(
                  "DECIMAL(38,18)",
                  List.of(
                      "-0.000000000000000001",
                      "0",
                      "99999999999999999999.999999999999999998",
                      "99999999999999999999.999999999999999999")),
              Map.entry(
                  "STRING",
                  List.of(
                      "''",
                      "'a\"\\\\\\n'",
                      "'" + K32 + "'",
                      "'" + K32 + ROCKET + "z'",
                      "'" + "k".repeat(31) + ROCKET + "a'",
                      "'\uFFFD'",
                      "'" + ROCKET + "'",
                      "X'6BFF'",
                      "repeat(X'F48FBFBF', 70)")),
              Map.entry(
                  "DATE",
                  List.of(
                      "'0001-01-01'",
                      "'1582-10-10'",
                      "'1969-12-31'",
                      "'2024-02-29'",
                      "'9999-12-31'",
                      "'+10000-01-01'")),
              Map.entry("TIMESTAMP", moments()),
              Map.entry("TIMESTAMP_NTZ", moments())));

  private static final Map<String, List<String>> UNORDERED =
      new TreeMap<>(
          Map.of(
              "BOOLEAN", List.of("true", "false"),
              "BINARY", List.of("X''", "X'00FF'"),
              "ARRAY<INT>", List.of("array()", "array(NULL, 1)"),
              "MAP<STRING,INT>", List.of("map()", "map('a', NULL)"),
              "VARIANT", List.of("parse_json('null')", "parse_json('{\"a\": 1}')"),
              "STRUCT<w:DOUBLE>", List.of("struct(NULL)", "struct(2.5)")));

  private static List<String> moments() {
    return List.of(
        "'0001-01-01'",
        "'1883-11-18 12:00:00'",
        "'1969-12-31 23:59:59.999999'",
        "'2024-03-10 07:30:00.000001'",
        "'2024-03-10 07:30:00.000999'",
        "'9999-12-31 23:59:59.999999'");
  }

  @Test
  void skippingNeverLosesARowAndSkipsForEveryOrderedType() {
    Random random = new Random(SEED);
    List<String> types =
        Stream.concat(ORDERED.keySet().stream(), UNORDERED.keySet().stream()).toList();
    Dataset<Row> input = randomRows(types, random);
    TestSpark.withSetting(
        "spark.sql.session.timeZone",
        "America/New_York",
        () -> table.write("maxRecordsPerFile", "2").append(input));
    assertThat(table.rows()).isEqualTo(TestTable.text(input));

    Snapshot snapshot =
        DeltaLog.forTable(session(), table.path())
            .update(false, scala.Option.empty(), scala.Option.empty());
    Dataset<Row> unskipped = session().read().parquet(table.path());
    for (int index = 0; index < types.size(); index++) {
      String type = types.get(index);
      List<String> filters =
          filters(type.startsWith("STRUCT") ? "c" + index + ".w" : "c" + index, type);
      List<Row> matches =
          unskipped
              .selectExpr(
                  Stream.concat(Stream.of("_metadata.file_name"), filters.stream())
                      .toArray(String[]::new))
              .collectAsList();
      Map<String, List<Boolean>> kept = keptBySkipping(snapshot, filters);
      for (Row row : matches) {
        for (int filter = 0; filter < filters.size(); filter++) {
          if (Boolean.TRUE.equals(row.get(filter + 1))) {
            assertThat(kept.get(row.getString(0)).get(filter))
                .as("seed %d: %s keeps %s", SEED, filters.get(filter), row.get(0))
                .isTrue();
          }
        }
      }
      if (ORDERED.containsKey(type)) {
        assertThat(kept.values())
            .as("%s skips by its bounds", type)
            .anyMatch(file -> file.subList(2, file.size()).contains(false) && file.get(1));
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          (4.5D), (double('NaN'))                    | x > 9                            | 1
          (concat(repeat('k', 32), '\uD83D\uDE80z')) | x = concat(repeat('k', 32), '\uD83D\uDE80z') | 1
          (NULL), (named_struct('w', 2.5D))          | x.w IS NULL                      | 1
          """)
  void knownTraps(String rows, String filter, long expected) {
    table.write().append(TestSpark.values("x", rows).coalesce(1));

    assertThat(table.read().filter(filter).collectAsList()).hasSize((int) expected);
  }

  @Test
  void aggregatesAnsweredFromStatisticsAreExact() {
    table
        .write("maxRecordsPerFile", "2")
        .append(TestSpark.values("x, y", "(1D, 5), (double('NaN'), NULL), (3D, 7)").coalesce(1));

    assertThat(
            TestTable.text(
                table.sql("SELECT min(x) a, max(x) b, min(y) c, max(y) d, count(*) e FROM $t")))
        .containsExactly("1.0 NaN 5 7 3");
  }

  /** Delta's own skipping predicates, all in one query: a scan for each would take minutes. */
  private Map<String, List<Boolean>> keptBySkipping(Snapshot snapshot, List<String> filters) {
    DataFiltersBuilder skipping =
        new DataFiltersBuilder(
            session(),
            DeltaDataSkippingType.dataSkippingOnlyV1(),
            (StatsColumn column) -> snapshot.getStatsColumnOpt(column),
            scala.collection.immutable.Set$.MODULE$.empty(),
            false);
    LogicalPlan resolved =
        ConstantFolding.apply(
            table.read().selectExpr(filters.toArray(String[]::new)).queryExecution().analyzed());
    List<Column> columns = new ArrayList<>(List.of(col("path")));
    for (Expression filter : CollectionConverters.asJava(resolved.expressions())) {
      var predicate = skipping.apply(((Alias) filter).child());
      columns.add(
          predicate.isEmpty()
              ? lit(true)
              : predicate
                  .get()
                  .expr()
                  .or(not(snapshot.verifyStatsForFilter(predicate.get().referencedStats()))));
    }
    return snapshot.withStats().select(columns.toArray(Column[]::new)).collectAsList().stream()
        .collect(
            Collectors.toMap(
                file -> file.getString(0),
                file ->
                    IntStream.range(1, file.size())
                        .mapToObj(index -> Boolean.TRUE.equals(file.get(index)))
                        .toList()));
  }

  private static Dataset<Row> randomRows(List<String> types, Random random) {
    List<String> rows = new ArrayList<>();
    for (int row = 0; row < FILES * 2; row++) {
      rows.add(
          types.stream()
              .map(
                  type -> {
                    List<String> pool = ORDERED.getOrDefault(type, UNORDERED.get(type));
                    return literal(
                        random.nextInt(5) == 0 ? "NULL" : pool.get(random.nextInt(pool.size())),
                        type);
                  })
              .collect(Collectors.joining(", ", "(", ")")));
    }
    String columns =
        IntStream.range(0, types.size())
            .mapToObj(index -> "c" + index)
            .collect(Collectors.joining(", "));
    return TestSpark.values(columns, String.join(", ", rows)).coalesce(1);
  }

  private static List<String> filters(String column, String type) {
    List<String> filters = new ArrayList<>(List.of(column + " IS NULL", column + " IS NOT NULL"));
    for (String value : ORDERED.getOrDefault(type, List.of())) {
      Stream.of("=", "<", "<=", ">", ">=", "<>")
          .forEach(operator -> filters.add(column + " " + operator + " " + literal(value, type)));
    }
    return filters;
  }

  private static String literal(String value, String type) {
    return "CAST(%s AS %s)".formatted(value, type);
  }
}
