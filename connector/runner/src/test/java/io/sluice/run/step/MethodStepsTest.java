package io.sluice.run.step;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MethodStepsTest {
  private Path folder;
  private Steps steps;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    folder = directory;
    steps = new Steps(directory);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          NARWHALS | with_columns, func_kwargs: {k: x, x: k, c: 1, b: true, a: ~, z: "lit('z')"} | k,x,c,b,a,z: 1,a,1,true,null,z; 2,a,1,true,null,z; null,b,1,true,null,z
          NATIVE | withColumn, func_args: [y, {value: "F.col('x') * 2"}] | k,x,y: a,1,2; a,2,4; b,null,null
          NATIVE | withColumns, func_args: [{value: "lit(0)"}] | k,x,value: a,1,0; a,2,0; b,null,0
          NATIVE | selectExpr, func_args: ["cast(x AS string) AS y", "upper(k) u"] | y,u: 1,A; 2,A; null,B
          NATIVE | where, func_args: ["x > 1 OR k = 'b'"] | k,x: a,2; b,null
          NARWHALS | filter, func_args: ["nw.col('x') < nw.col('x').max()"], func_kwargs: {k: a} | k,x: a,1
          NARWHALS | drop, func_args: [[x, gone]], func_kwargs: {strict: false} | k: a; a; b
          NATIVE | drop, func_args: ["F.col('x')", gone] | k: a; a; b
          NARWHALS | rename, func_args: [{k: x, x: k}] | x,k: a,1; a,2; b,null
          NATIVE | withColumnsRenamed, func_args: [{k: y, y: z, gone: w}] | z,x: a,1; a,2; b,null
          NARWHALS | unique, func_kwargs: {subset: k, keep: last, order_by: x} | k,x: a,2; b,null
          NARWHALS | unique, func_kwargs: {subset: [k], keep: none} | k,x: b,null
          NARWHALS | drop_nulls, func_args: x | k,x: a,1; a,2
          NATIVE | dropna, func_kwargs: {how: all} | k,x: a,1; a,2; b,null
          NATIVE | fillna, func_args: [0] | k,x: a,1; a,2; b,0
          NATIVE | na.fill, func_args: [{x: 9}] | k,x: a,1; a,2; b,9
          NARWHALS | top_k, func_args: [1], func_kwargs: {by: x} | k,x: a,2
          NARWHALS | with_row_index, func_kwargs: {order_by: x} | index,k,x: 0,b,null; 1,a,1; 2,a,2
          NARWHALS | laktory.window_filter, func_kwargs: {partition_by: k, order_by: x} | k,x: a,1; b,null
          NARWHALS | unpivot, func_kwargs: {index: k} | k,variable,value: a,x,1; a,x,2; b,x,null
          NARWHALS | laktory.groupby_and_agg, func_kwargs: {groupby_columns: [k], agg_expressions: [{expr: "nw.col('x').sum()"}, count(*) AS n]} | k,x,n: a,3,2; b,0,1
          NARWHALS | group_by, func_args: [x], func_kwargs: {drop_null_keys: true}}, {func_name: agg, func_kwargs: {n: nw.len()} | x,n: 1,1; 2,1
          NATIVE | groupBy, func_args: [k]}, {func_name: agg, func_args: [{x: sum}, "F.countDistinct('x').alias('n')"] | k,sum(x),n: a,3,2; b,null,0
          NATIVE | rollup, func_args: [k]}, {func_name: count | k,count: a,2; b,1; null,3
          NARWHALS | join, func_kwargs: {other: {sources.other}, on: k} | k,x,x_right: a,1,10; a,2,10
          NARWHALS | join, func_args: [{sources.other}], func_kwargs: {left_on: k, right_on: k, how: full, suffix: _o} | k,x,x_o,k_o: a,1,10,a; a,2,10,a; b,null,null,null; null,null,30,c
          NARWHALS | join, func_args: [{sources.other}, k, right] | x,x_right,k: 1,10,a; 2,10,a; null,30,c
          NARWHALS | join, func_args: [{df}, [x], anti] | k,x: b,null
          NATIVE | join, func_args: [{sources.other}, k, full_outer] | k,x,x: a,1,10; a,2,10; b,null,null; c,null,30
          NATIVE | toDF, func_args: [j, y]}, {func_name: join, func_args: [{sources.other}, "F.col('y') * 10 == F.col('x')"] | j,y,x,k: a,1,10,a
          NARWHALS | union, func_args: [{sources.other}]}, {func_name: select, func_args: [k]}, {func_name: unique | k: a; b; c
          NATIVE | drop, func_args: [x]}, {func_name: unionByName, func_args: [{sources.other}, true]}, {func_name: distinct | k,x: a,10; a,null; b,null; c,30
          NATIVE | exceptAll, func_args: [{df}] | §k,x: §
          NATIVE | withColumn, func_args: [x, "F.array_compact(F.array('x', 'x'))"]}, {func_name: explode, func_args: [x] | k,x: a,1; a,1; a,2; a,2; b,null
          """)
  void methodGives(String api, String call, String result) {
    assertThat(Steps.show(apply(api, call), true)).isEqualTo(result);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NARWHALS | sort, func_args: [x], func_kwargs: {descending: true} | b,null; a,2; a,1
          NARWHALS | sort, func_kwargs: {by: [k, x], descending: [false, true], nulls_last: true} | a,2; a,1; b,null
          NATIVE | sort, func_args: [x], func_kwargs: {ascending: false} | a,2; a,1; b,null
          NATIVE | orderBy, func_args: ["F.col('x').asc_nulls_last()"]}, {func_name: offset, func_args: [1]}, {func_name: limit, func_args: [1] | a,2
          """)
  void eachApiHasItsOwnPlaceForNull(String api, String call, String rows) {
    assertThat(Steps.show(apply(api, call), false)).isEqualTo("k,x: " + rows);
  }

  @Test
  void partitionsAndSamples() {
    assertThat(apply("NATIVE", "repartition, func_args: [3, k]").rdd().getNumPartitions())
        .isEqualTo(3);
    assertThat(
            apply("NATIVE", "repartition, func_args: [3]}, {func_name: coalesce, func_args: [2]")
                .rdd()
                .getNumPartitions())
        .isEqualTo(2);
    assertThat(apply("NATIVE", "sample, func_kwargs: {fraction: 0.0, seed: 1}").collectAsList())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          with_colums, func_kwargs: {a: b} | Did you mean 'with_columns'?
          lake.missing | implement io.sluice.api.Transform
          java.lang.Thread | does not implement
          select | at least one column
          select, func_args: [a, "nw.col('a') + 1"] | two columns are named 'a'
          select, func_args: ["nw.col('a').cum_sum()"] | .over(order_by=...)
          select, func_args: {a: b} | must be a list
          select, func_arg: [a] | Did you mean 'func_args'?
          select, func_args: ["${vars.unset}"] | has no value
          select, func_args: [a], expr: SELECT 1 | does not apply
          with_columns, func_args: ["F.lit(1)"] | has no name
          unique, func_kwargs: {keep: first} | needs 'order_by'
          unique, func_kwargs: {subsets: [a]} | no argument 'subsets'; it takes subset, keep
          drop_duplicates, func_kwargs: {subset: []} | 'subset' is empty
          limit, func_args: [-1] | a whole number
          join, func_args: [other, k] | a frame is expected
          join, func_args: [{sources.x}, k] | no source named 'x'
          join, func_args: [{nodes.x}, k] | no node named 'x'
          join, func_args: [{df}] | needs 'on'
          join, func_args: [{df}, k, left_outer] | is not one of inner, left
          group_by, func_args: [k] | Follow it with
          """)
  void badCallIsOneErrorOnItsLine(String call, String message) {
    assertThat(steps.error("NARWHALS", "- {func_name: %s}".formatted(call)))
        .startsWith("pipeline.yaml:8: ")
        .contains(message);
  }

  @Test
  void narwhalsRefusesColumnsThatAreMissingOrDoubled() {
    assertThatThrownBy(() -> apply("NARWHALS", "drop, func_args: [y]"))
        .hasMessageContaining("no column 'y'. Its columns are k, x");
    assertThatThrownBy(() -> apply("NARWHALS", "rename, func_args: [{k: X}]"))
        .hasMessageContaining("Two columns");
    assertThatThrownBy(
            () -> apply("NARWHALS", "join, func_args: [{df}, k], func_kwargs: {suffix: ''}"))
        .hasMessageContaining("another suffix");
  }

  @Test
  void streamKeepsItsWatermarkThroughSteps() throws Exception {
    new TestPipeline(folder)
        .write("in/a.csv", "a,2024-01-01 00:00:00\na,2024-01-01 00:00:01\nc,2024-01-01 00:00:02\n");
    Dataset<Row> stream =
        session()
            .readStream()
            .schema("k STRING, at TIMESTAMP")
            .csv(folder.resolve("in").toString());
    Dataset<Row> rows =
        steps.apply(
            "NARWHALS",
            """
            - {func_name: withWatermark, func_args: [at, 1 hour]}
            - {func_name: join, func_kwargs: {other: {sources.other}, on: k, how: left}}
            - {func_name: select, func_args: [at, k, x]}
            - {func_name: dropDuplicatesWithinWatermark, func_args: [[k]]}
            - {func_name: drop, func_args: [at]}
            """,
            stream,
            other());

    StreamingQuery query =
        rows.writeStream()
            .format("memory")
            .queryName("method_steps")
            .option("checkpointLocation", folder.resolve("checkpoint").toString())
            .trigger(Trigger.AvailableNow())
            .start();
    query.awaitTermination();

    assertThat(Steps.show(session().table("method_steps"), true)).isEqualTo("k,x: a,10; c,30");
    session().catalog().dropTempView("method_steps");
    assertThatThrownBy(
            () ->
                steps.apply(
                    "NARWHALS", "- {func_name: unique, func_kwargs: {keep: none}}", stream, stream))
        .hasMessageContaining("a stream cannot");
  }

  private Dataset<Row> apply(String api, String call) {
    return steps.apply(
        api,
        "[{func_name: %s}]".formatted(call).indent(2),
        values("k, x", "('a', 1), ('a', 2), ('b', NULL)"),
        other());
  }

  private static Dataset<Row> other() {
    return values("x, k", "(10, 'a'), (30, 'c')");
  }
}
