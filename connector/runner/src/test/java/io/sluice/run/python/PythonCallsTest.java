package io.sluice.run.python;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunResult;
import org.junit.jupiter.api.Test;

/** Ways around the stand-ins, none of which may lose a read, a write or a rule. */
class PythonCallsTest extends PythonTest {
  private static final String CODE =
      """
      import sys, threading
      from concurrent.futures import ThreadPoolExecutor
      from functools import reduce
      from multiprocessing.pool import ThreadPool
      from delta.tables import DeltaTable
      from pyspark.sql import DataFrame
      from sluice_runtime import traces
      assert not sys.flags.hash_randomization
      parts = spark.read.jdbc("jdbc:x:", "t", predicates=["id < 1", "id > 3"])._lineage.reads
      assert [each["options"]["dbtable"] for each in parts] == [
          "(SELECT * FROM t WHERE id < 1) part", "(SELECT * FROM t WHERE id > 3) part"]
      spark.conf.set("place", spark.conf.get("place") + "/below")

      shared, handled, seen = [], 0, []
      def changes():
          shared.append(1)
      def looks():
          return len(shared)
      def look():
          with traces.removed(looks):
              seen.append(looks())
      with traces.removed(changes):
          changes()
          other = threading.Thread(target=look)
          other.start()
          other.join(0.2)
          handled += 1
      other.join()
      assert (seen, shared, handled) == ([0], [], 1)

      @dlt.table
      def numbers():
          return spark.range(2)

      twice = reduce(DataFrame.unionByName, [dlt.read("numbers"), dlt.read("numbers")])

      @dlt.view
      def united():
          return twice.select(*[each for each in twice], F.lit(spark.conf.get("place")))

      @dlt.view
      def by_delta():
          return DeltaTable.forName(spark, "numbers").toDF()

      @dlt.view
      def writes():
          rows = spark.range(1)
          if rows.columns == ["id"]:
              rows.write.mode("append").save("audit")
          return rows

      @dlt.table(path="placed")
      def placed():
          return spark.range(1)

      @dlt.view
      def by_path():
          return DeltaTable.forPath(spark, "placed").toDF()

      @dlt.view
      def unforeseen():
          return spark.read.load("./placed/") if spark.range(1).columns == ["id"] else spark.range(1)

      @dlt.table
      def mixed():
          return dlt.read_stream("numbers").agg(F.max("id")).union(dlt.read_stream("placed"))

      @dlt.table
      def summed():
          return spark.sql("WITH s AS (SELECT * FROM STREAM(numbers)) SELECT sum(id) AS n FROM s")

      pool, older_pool = ThreadPoolExecutor(1), ThreadPool(1)

      @dlt.foreach_batch_sink
      def threads(df, batch_id):
          df.write.saveAsTable("out.rows")
          df.createOrReplaceTempView("news")
          pool.submit(df.sparkSession.sql, "INSERT INTO out.rows SELECT id + 1 FROM news").result()
          with ThreadPool(1) as own:
              own.apply(df.sparkSession.sql, ["INSERT INTO out.rows VALUES (2)"])
          older_pool.apply(df.sparkSession.sql, ["INSERT INTO out.rows VALUES (3)"])
      dlt.append_flow("threads", name="to_threads", once=True)(lambda: spark.range(1))

      @dlt.foreach_batch_sink
      def elsewhere(df, batch_id):
          if not spark.catalog.tableExists("out.far"):
              df.write.mode("overwrite").option("path", "far").saveAsTable("out.far")
      dlt.append_flow("elsewhere", name="to_elsewhere", once=True)(lambda: spark.range(1))

      def following(last):
          history = spark.sql("DESCRIBE HISTORY delta.`./outside`")
          return spark.range(1), history.agg(F.max("version")).first()[0]
      dlt.create_streaming_table("versions")
      dlt.apply_changes_from_snapshot("versions", following, ["id"], stored_as_scd_type=2)
      """;

  @Test
  void readsAndWritesAreKnownHoweverTheyAreMade() {
    session.range(1).write().format("delta").save(project.folder().resolve("outside").toString());
    loading = loading.variable("place", "top");
    Pipeline pipeline = python(CODE);

    assertThat(pipeline.plan(options.select("united", "by_delta")))
        .allSatisfy(plan -> assertThat(plan.inputs()).anyMatch(name -> name.contains("numbers")));
    assertThat(pipeline.plan(options.select("by_path")).get(0).inputs())
        .anyMatch(name -> name.contains("placed"));
    RunResult result = pipeline.run(options);

    assertThat(result.nodes())
        .filteredOn(NodeOutcome.Failed.class::isInstance)
        .map(node -> ((NodeOutcome.Failed) node).error().getMessage())
        .satisfiesExactlyInAnyOrder(
            text -> assertThat(text).contains("cannot write"),
            text -> assertThat(text).contains("aggregates one stream but not another"),
            text -> assertThat(text).contains("placed", "could not plan"),
            text -> assertThat(text).contains("started outside any function"),
            text -> assertThat(text).contains("'out.far' is looked up by its name"));
    assertThat(project.folder().resolve("audit")).doesNotExist();
    assertThat(pipeline.sql("SELECT * FROM united").collectAsList())
        .map(row -> row.mkString("|"))
        .containsExactlyInAnyOrder("0|top/below", "0|top/below", "1|top/below", "1|top/below");
    assertThat(rows("out/rows", "id")).containsExactly("0", "1", "2");
    assertThat(rows("summed", "n")).containsExactly("1");
    assertThat(rows("versions", "id, __START_AT")).containsExactly("0|0");
  }

  @Test
  void aRuleThatADecoratorHidesIsRefused() {
    String code =
        """
        def logged(function):
            return lambda: function()

        @dlt.table(name="t")
        @logged
        @dlt.expect_or_drop("positive", "id > 0")
        def t():
            return spark.range(2)
        """;

    assertThatThrownBy(() -> python(code)).hasMessageContaining("'positive' belongs to no dataset");
  }
}
