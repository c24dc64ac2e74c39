package io.sluice.benchmark

import io.delta.tables.DeltaTable
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.functions.{col, lit}

/** 100,000 changes into 5M rows: 80% updates and 10% deletes all over the table, 10% new keys.
  *
  * The changes are in order, one for each key, which is all that the hand-written MERGE can take.
  */
final class Merges(bench: Bench) {
  import bench.{scratch, spark}

  private val Rows = 5000000L
  private val Changes = 100000L
  private val WarmUps = 1
  private val Rounds = 4
  private val Values = Seq("name", "city", "balance")

  /** By sequence: the first is the table's first load. */
  private lazy val batches: IndexedSeq[DataFrame] = (0 to WarmUps + Rounds).map { seq =>
    val step = Rows / Changes
    val keys =
      if (seq == 0) spark.range(0, Rows, 1, 8).selectExpr("id", "'U' AS op")
      else spark.range(0, Changes, 1, 2).selectExpr(
        s"IF(id % 10 = 0, ${Rows + seq * Changes} + id, id * $step + $seq) AS id",
        "IF(id % 10 = 1, 'D', 'U') AS op")
    keys.selectExpr(
      "id",
      "concat('customer-', hex(xxhash64(id))) AS name",
      s"concat('city-', pmod(hash(id, $seq), 1000)) AS city",
      s"pmod(xxhash64($seq, id), 1000000) / 100 AS balance",
      s"${seq}L AS seq",
      "op").write.mode("ignore").parquet(s"$scratch/changes-$seq")
    spark.read.parquet(s"$scratch/changes-$seq")
  }

  def type1: Contest = {
    val columns = ("id" +: Values :+ "seq").map(name => name -> col(s"s.$name")).toMap
    contest("1", excluded = "op", batches(0).drop("op")) { (table, changes) =>
      table.merge(changes.as("s"), "t.id = s.id")
        .whenMatched("s.op = 'D' AND s.seq > t.seq").delete()
        .whenMatched("s.seq > t.seq").update(columns)
        .whenNotMatched("s.op != 'D'").insert(columns)
        .execute()
    }
  }

  /** Each change closes its key's current row, and comes again without a key to be inserted. */
  def type2: Contest = {
    val first = batches(0).drop("op").withColumnRenamed("seq", "__start_at").withColumn("__end_at", lit(null).cast("long"))
    val columns = ("id" +: Values).map(name => name -> col(s"s.$name")).toMap + ("__start_at" -> col("s.seq"))
    contest("2", excluded = "op, seq", first) { (table, changes) =>
      val staged = changes.withColumn("closes", col("id")).union(changes.where("op != 'D'").withColumn("closes", lit(null)))
      table.merge(staged.as("s"), "t.id = s.closes AND t.__end_at IS NULL")
        .whenMatched().update(Map("__end_at" -> col("s.seq")))
        .whenNotMatched("s.closes IS NULL").insert(columns)
        .execute()
    }
  }

  /** Both sides start from the same files. */
  private def contest(scdType: String, excluded: String, first: DataFrame)(merge: (DeltaTable, DataFrame) => Any) = {
    val (ours, theirs) = (s"$scratch/scd$scdType-pipeline", s"$scratch/scd$scdType-delta")
    Seq(ours, theirs).foreach(first.write.format("delta").save)
    val options = Map(
      "primary_keys" -> "id",
      "order_by" -> "seq",
      "scd_type" -> scdType,
      "delete_where" -> "op = 'D'",
      "exclude_columns" -> excluded).map { case (key, value) => s"merge_cdc_options.$key" -> value }
    def read(folder: String) = spark.read.format("delta").load(folder)
    Contest(s"SCD type $scdType, 100,000 changes into 5M rows", WarmUps, Rounds,
      round => batches(round + 1).write.format("pipeline").options(options).save(ours),
      round => { val _ = merge(DeltaTable.forPath(spark, theirs).as("t"), batches(round + 1)) },
      () => Seq((read(ours), read(theirs))))
  }
}
