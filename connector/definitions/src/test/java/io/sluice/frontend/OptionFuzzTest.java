package io.sluice.frontend;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.expr.sql.SqlMask;
import io.sluice.expr.sql.SqlTables;
import io.sluice.options.ReadParser;
import io.sluice.options.ReadRequest;
import io.sluice.options.WriteParser;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.testing.Fuzz;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Any options, Python expression or SQL give a result or a refusal. No file is touched. */
@Tag("slow")
class OptionFuzzTest {
  private static final List<String> WRITES =
      List.of(
          """
          path=/lake/t
          expectations=[{"name": "a", "expr": "x > 0", "action": "fail", "tolerance": {"rel": 0.5}}, {"name": "b", "expr": {"expr": "nw.col('y') < 2", "type": "df"}, "tolerance": {"abs": "3"}}]
          expect_or_quarantine.c=y IS NOT NULL
          quarantine.table_name=a.`b c`.d
          writer_methods=[{"name": "partitionBy", "args": [["a", "b"]]}, {"name": "options", "kwargs": {"compression": "zstd"}}]
          shared.writer_id=east\
          """,
          """
          table_name=`a.b`.c
          catalog_name=pipeline
          merge_cdc_options.primary_keys=a, `b,``c`
          merge_cdc_options.order_by=["at", "`n`"]
          merge_cdc_options.scd_type=2
          merge_cdc_options.exclude_columns=op\
          """,
          """
          path=s3a://key:word@bucket/t/./
          mode=overwrite
          txnAppId=a
          txnVersion=3
          sinks=[{"path": "/b", "format": "csv", "writer_kwargs": {"sep": ";"}}, {"pipeline_view_name": "v"}, {"path": "/c", "shared": {"where": "x = 1"}}]\
          """,
          """
          format=kafka
          topic=orders
          key_columns=id
          kafka.bootstrap.servers=broker.invalid:9092,[::1]:1
          kafka.sasl.jaas.config=a.Module required username="u" password="p\\"w";\
          """);
  private static final List<String> READS =
      List.of(
          "path=/lake/t\n"
              + "shared.writer_id=east\n"
              + "readChangeFeed=true\n"
              + "reader_kwargs.startingVersion=3",
          "path=/lake/t\nformat=csv\nheader=true\nfs.s3a.access.key=k",
          "table_name=a.`b`\nversionAsOf=2");
  private static final TableDirectory TABLES = name -> "/warehouse/" + name;

  @Test
  void optionsOfWrites() throws InterruptedException {
    List<String> keys =
        SinkOptions.ALL.stream().map(option -> option.keyFor("x") + "=true").toList();
    fuzzOptions(
        "write options",
        400,
        WRITES,
        keys,
        options ->
            WriteParser.parse(options, WriteParser.expectedContext(options), TABLES).toString());
  }

  @Test
  void optionsOfReads() throws InterruptedException {
    List<String> keys =
        ReadOptions.GROUPS.stream()
            .flatMap(group -> group.options().stream())
            .map(option -> option.keyFor("x") + "=1")
            .toList();
    fuzzOptions(
        "read options",
        150,
        READS,
        keys,
        options ->
            ReadParser.parse(
                new ReadRequest(options, List.of(), Optional.empty(), options.size() > 4), TABLES));
  }

  @Test
  void pythonExpressions() throws InterruptedException {
    List<String> seeds = seeds("python.txt");
    seeds.forEach(seed -> new ColumnTranslator(ColumnSql.Api.SPARK).translate(seed));
    Fuzz.run(
        "Python",
        1_000,
        seeds,
        mutator -> {
          String python = mutator.mutate(mutator.oneOf(seeds));
          ColumnSql.Api api = mutator.oneOf(List.of(ColumnSql.Api.SPARK, ColumnSql.Api.NARWHALS));
          return new Fuzz.Case(
              python,
              () -> {
                try {
                  new ColumnTranslator(api).translate(python).forEach(ColumnSql::sqlForEachRow);
                  return true;
                } catch (Python.Refusal refusal) {
                  assertThat(refusal.reason()).isNotBlank();
                  return false;
                }
              });
        });
  }

  @Test
  void tablesOfSql() throws InterruptedException {
    List<String> seeds = seeds("queries.txt");
    Fuzz.run(
        "SQL",
        400,
        seeds,
        mutator -> {
          String sql = mutator.mutate(mutator.oneOf(seeds));
          return new Fuzz.Case(
              sql,
              () -> {
                assertThat(SqlMask.of(sql)).hasSameSizeAs(sql);
                assertThat(SqlTables.replace(sql, table -> Optional.empty())).isEqualTo(sql);
                assertThat(SqlTables.replace(sql, table -> Optional.of("\1")).contains("\1"))
                    .isEqualTo(!SqlTables.in(sql).isEmpty());
                try {
                  SqlTokens.of(new Yaml.Text(sql, new Location("a.sql", 1))).items();
                  return true;
                } catch (SqlMistake mistake) {
                  return false;
                }
              });
        });
  }

  private static List<String> seeds(String file) {
    return Fuzz.filesOf(Path.of("definitions/src/test/resources/fuzz")).get(file).lines().toList();
  }

  private static void fuzzOptions(
      String name,
      int rounds,
      List<String> seeds,
      List<String> keys,
      Consumer<Map<String, String>> parser)
      throws InterruptedException {
    seeds.forEach(seed -> parser.accept(optionsOf(seed)));
    Fuzz.run(
        name,
        rounds,
        Stream.concat(seeds.stream(), keys.stream()).toList(),
        mutator -> {
          String text = mutator.mutate(mutator.oneOf(seeds));
          return new Fuzz.Case(
              text,
              () -> {
                try {
                  parser.accept(optionsOf(text));
                  return true;
                } catch (PipelineException refusal) {
                  assertThat(refusal.problem()).startsWith("Cannot ");
                  assertThat(refusal.remedy()).isNotBlank();
                  return false;
                }
              });
        });
  }

  private static Map<String, String> optionsOf(String lines) {
    Map<String, String> options = new TreeMap<>();
    lines
        .lines()
        .map(line -> line.split("=", 2))
        .forEach(pair -> options.put(pair[0], pair[pair.length - 1]));
    return options;
  }
}
