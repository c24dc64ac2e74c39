package io.sluice.run.step;

import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.spec.Expectation;
import io.sluice.spec.Mode;
import io.sluice.spec.TableDirectory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnExpressionsTest {
  private Steps steps;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    steps = new Steps(directory);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '§',
      textBlock =
          """
          nw.col("s").struct.field("f").cast(nw.dtypes.Float64()) => f: 1.5
          nw.col('s').struct.field('at').cast(nw.dtypes.Datetime(time_zone="Etc/UTC")) => at: 2024-03-10 04:00:00
          nw.col('n').cast(nw.Datetime()) => n: 1970-01-01 00:00:00.000007
          nw.col('n').cast(nw.Datetime('ms')) => n: 1970-01-01 00:00:00.007
          nw.col('at').cast(nw.Datetime) => at: 2024-03-10 13:45:10
          pl.col('t').cast(pl.Int64, strict=False) => t: null
          nw.col('n') - (nw.col('n') - 2) * -3 ** 2 => n: 52.0
          1 + nw.col('n') => literal: 8
          (nw.col('n') + 9007199254740986) // 1 => n: 9007199254740993
          (-nw.col('n') - 9223372036854775800) // 9223372036854775806 => n: -2
          (nw.col('n') + 9223372036854775799) // 9223372036854775807 => n: 0
          (nw.col('n') + 9007199254740986) // 0 => n: null
          (nw.col('n') + 0.5) // -0.5 => n: -15
          (nw.col('n') - 7).log() => n: null
          nw.lit('2024-03-10 01:02:03+01:00').str.to_datetime() => literal: 2024-03-10 00:02:03
          nw.col('n') / 2 + -nw.col('n') // 2 => n: -0.5
          nw.col('n') / (nw.col('n') - 7) => n: Infinity
          (-nw.col('n')) % 3 * 10 + nw.col('n') % -3 => n: 18
          (-F.col('n') % 3).alias('r') => r: -1
          ~(nw.col('n') > 1) | (nw.col('none').is_null() & (col('n') != 7)) => n: false
          pl.col('a.b') + nw.col('`a.b`') => a.b: 4
          nw.col('s.f').alias('we`ird') => we`ird: 1.5
          nw.col('t').str.strip_chars().str.to_uppercase() + '!' => t: A.B!
          nw.lit("it's \\\\ {} %s $${spark.master} \\x01").str.replace_all('\\x01', '$', literal=True) => literal: it's \\ {} %s ${spark.master} $
          nw.col('t').str.contains(r'^\\s\\w') & ~nw.col('t').str.contains('a.', literal=False).is_null() => t: true
          nw.col('t').str.split('.').list.get(-1).str.slice(0, 1).str.pad_start(3, '0') => t: 00b
          nw.col('at').dt.truncate("1d") => at: 2024-03-10 00:00:00
          nw.col('at').dt.offset_by('-1q').dt.to_string('%Y-%m-%dT%H:%M') => at: 2023-12-10T13:45
          nw.col('at').dt.weekday() => at: 7
          nw.lit('10/03/2024').str.to_date('%d/%m/%Y') => literal: 2024-03-10
          nw.col('n', 'none').clip(lower_bound=0, upper_bound=2).name.suffix('_c') => n_c,none_c: 2,null
          nw.col('n').is_in([1, None]) | nw.col('n').is_between(7, 9, closed='right') => n: false
          nw.when(nw.col('n') > 9).then('t').otherwise(nw.lit('small')) => t: small
          nw.sum_horizontal(nw.col('n', 'none'), 1) + nw.max_horizontal('none', 'n') => n: 15
          nw.concat_str(['n', 'none', nw.lit('x')], separator='%', ignore_nulls=True) => n: 7%x
          nw.col('none').fill_null(0.4).laktory.roundp(p=0.25) => none: 0.5
          nw.sql_expr('n + 1 AS m') => m: 8
          (F.expr('n + 1 -- more') * 2.0).alias('m') => m: 16.0
          F.greatest(F.least('n', F.lit(2)), F.lit(0)).alias('g') => g: 2
          F.concat_ws('-', 'n', F.lit('n'), F.date_format('at', 'yyyy')).alias('c') => c: 7-n-2024
          F.regexp_replace(F.trim('t'), r'\\.', 'n').alias('r') => r: anb
          F.trim('t', F.lit(' b')).alias('r') => r: a.
          F.round(F.col('s').f / 4, scale=2).cast('decimal(3, 2)').alias('r') => r: 0.38
          F.to_json(F.struct('n', F.col('s')['f'].alias('g'))).alias('j') => j: {"n":7,"g":1.5}
          F.from_json(F.lit('{"a":1}'), 'a INT').getField('a').alias('j') => j: 1
          F.array_contains(F.split('t', '[.]'), 'b ').alias('has') => has: true
          F.when(F.col('n').isin(1, 2), 'n').when(F.col('t').like('%b%'), 't').otherwise(None).alias('w') => w: t
          (F.col('none').isNull() & F.col('n').between(1, 7) & ~F.col('n').isin([])).alias('b') => b: true
          F.timestamp_add('day', F.lit(1), F.date_trunc('month', 'at')).alias('d') => d: 2024-03-02 00:00:00
          F.col('n').cast(T.StringType()) => n: 7
          """)
  void expressionGives(String python, String result) {
    Dataset<Row> row =
        values(
            "n, none, t, `a.b`, at, s",
            "(7, CAST(NULL AS INT), ' a.b ', 2, TIMESTAMP '2024-03-10 13:45:10', named_struct('f',"
                + " 1.5, 'at', '2024-03-10T00:00:00-04:00'))");
    Dataset<Row> selected = steps.apply("NARWHALS", select(python), row, row);

    Column[] texts =
        Arrays.stream(selected.columns())
            .map(name -> NamedColumns.column(name).cast("string"))
            .toArray(Column[]::new);
    assertThat(Steps.show(selected.select(texts), false)).isEqualTo(result);
  }

  @Test
  void everyTemplateIsSqlThatSparkAccepts() {
    String calls =
        """
        x.is_not_null() x.is_nan() x.is_finite() x.fill_nan(0) x.abs() x.round(1) x.floor() x.ceil() x.sqrt() x.exp()
        x.log() x.sin() x.cos() x.tan() x.median() x.len() x.null_count() x.std() x.var(0) x.quantile(0.5,'linear')
        (x>1).any() (x>1).all() x.cum_min().over(order_by='t') x.cum_max().over(order_by='t') x.cum_count().over(order_by='t')
        t.str.to_lowercase() t.str.len_chars() t.str.starts_with('a') t.str.ends_with('a') t.str.strip_chars_start('a')
        t.str.strip_chars_end() t.str.head() t.str.tail(-1) t.str.pad_end(2) t.str.to_datetime('%F') t.str.to_datetime()
        d.dt.date() d.dt.year() d.dt.quarter() d.dt.month() d.dt.week() d.dt.day() d.dt.hour() d.dt.minute() d.dt.second()
        d.dt.ordinal_day() l.list.len() l.list.contains(1) l.list.unique() l.list.min() l.list.max()
        x.isNotNull() x.isNaN() x.eqNullSafe(None) t.contains('a') t.startswith('a') t.endswith('a') t.ilike('a') t.rlike('a')
        t.substr(1,2) l.getItem(0) l[0].bitwiseAND(1) l[0].bitwiseOR(1) l[0].bitwiseXOR(1) nw.laktory.current_timestamp()
        nw.all_horizontal(x>1,ignore_nulls=True) nw.any_horizontal(x>1) nw.min_horizontal(x) nw.coalesce(x,1) nw.lit(1,nw.Int8)
        """;
    List<String> each =
        List.of(calls.replaceAll("(?<![\\w.'])([xtdl])\\b", "nw.col('$1')").strip().split("\\s+"));
    Dataset<Row> row = values("x, t, d, l", "(1.5D, 'a', TIMESTAMP '2024-03-10', array(1))");
    String list =
        IntStream.range(0, each.size())
            .mapToObj(index -> "%s.alias('c%d')".formatted(each.get(index), index))
            .collect(Collectors.joining(", ", "[", "]"));

    assertThat(steps.apply("NARWHALS", select(list), row, row).columns()).hasSize(each.size());
  }

  @Test
  void aggregatesAreRepeatedOnRowsOrRunOverWindows() {
    Dataset<Row> rows = values("k, x", "('a', 1), ('a', 3), ('b', CAST(NULL AS INT))");
    String windows =
        """
        ['x', (nw.col('x') - nw.col('x').mean()).alias('d'), nw.col('x').sum().over('k').alias('s'),
         nw.col('x').n_unique().alias('u'), nw.col('x').cum_sum().over('k', order_by='x').alias('c'),
         nw.col('x').diff().over(order_by='x').alias('f'),
         F.sum('x').over(Window.partitionBy('k').orderBy(F.desc('x')).rowsBetween(-1, 0)).alias('w')]\
        """;

    assertThat(Steps.show(steps.apply("NARWHALS", select(windows), rows, rows), true))
        .isEqualTo(
            "x,d,s,u,c,f,w: 1,-1.0,4,3,1,null,4; 3,1.0,4,3,4,2,3; null,null,0,3,null,null,null");
    assertThat(
            Steps.show(
                steps.apply(
                    "NARWHALS",
                    select("[nw.max('x'), nw.len(), nw.col('x').n_unique().alias('u')]"),
                    rows,
                    rows),
                true))
        .isEqualTo("x,len,u: 3,3,3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '§',
      textBlock =
          """
          __import__('os').system('x') => '__import__' is not a function
          my_udf(nw.col('a')) => is not a function of F, nw or pl
          nw.col('a').map_batches(lambda x: x) => a lambda
          nw.col('a').isnull() => the nearest is 'is_null'
          F.uper('a') => the nearest is F.upper
          F.udf('a') => not a Spark function
          nw.col('a') > 1 and nw.col('b') => columns take &
          nw.col('a') > 1 & nw.col('b') => in parentheses
          nw.col('a') is None => use is_in
          nw.col('a').round(decimal=1) => no argument 'decimal'; it takes decimals
          nw.col('a').abs(1) => 1 more arguments
          nw.col('a').cast(nw.Duration) => not a type
          F.col('a').cast('int) FROM x --') => not a type
          nw.col('a').dt.truncate('5m') => takes one unit
          nw.col('a').dt.to_string('%G') => '%G' is not supported
          nw.when(nw.col('a')) => write F.when
          nw.col(name) => text is expected
          nw.col('a') * scale => 'scale' is unknown
          nw.all().sum() => all columns at once
          nw.col('a' => ',' is expected
          """)
  void pythonThatCannotRunIsRefusedOnItsLine(String python, String message) {
    assertThat(steps.error("NARWHALS", select(python)))
        .startsWith("pipeline.yaml:10: ")
        .contains(message);
  }

  @Test
  void depthAndGrowthAreBounded() {
    assertThat(steps.error("NARWHALS", select("col('a')" + ".abs()".repeat(5000))))
        .contains("nested");
    assertThat(steps.error("NARWHALS", select("col('a')" + ".clip(1, 2)".repeat(60))))
        .contains("too long");
    assertThat(steps.load("NARWHALS", select("col('a')" + ".abs()".repeat(95)))).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = " => ",
      quoteCharacter = '§',
      textBlock =
          """
          "nw.col('x') < 3" => (`x` < 3)
          "(F.length('t') > 0) | col('s.f').isNull()" => ((length(`t`) > 0) OR (`s`.`f` IS NULL))
          "nw.col('x').mean() > 1.5" => (avg(`x`) > 1.5D)
          {"expr": "'ok'", "type": "DF"} => `ok`
          {"expr": "pl.valid(x)", "type": "SQL"} => pl.valid(x)
          "s.trim(x) != 'col(' /* F.lit( */ AND protocol(x)" => s.trim(x) != 'col(' /* F.lit( */ AND protocol(x)
          """)
  void ruleInPythonBecomesSqlAndSqlStays(String expression, String sql) {
    assertThat(rule(expression).sql()).isEqualTo(sql);
  }

  @Test
  void ruleThatCannotBeTranslatedIsNamed() {
    assertThatThrownBy(() -> rule("\"nw.col('x').custom.check()\""))
        .hasMessageContaining("the Python of rule 'r'");
  }

  private static Expectation rule(String expression) {
    return WriteParser.parse(
            Map.of(
                "path",
                "/t",
                "expectations",
                "[{\"name\": \"r\", \"expr\": %s}]".formatted(expression)),
            WriteContext.batch(Mode.APPEND),
            TableDirectory.NONE)
        .first()
        .expectations()
        .get(0);
  }

  private static String select(String python) {
    return "- func_name: select\n  func_args:\n  - >-\n" + python.indent(4);
  }
}
