package io.sluice.testing;

import io.sluice.Sluice;
import io.sluice.api.WriteResult;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A {@code format("pipeline")} call under construction. */
public record TestWrite(
    TestTable table, Map<String, String> options, List<String> partitions, List<String> clusters) {

  /** Keys and values in turn. */
  public TestWrite with(String... pairs) {
    Map<String, String> all = new HashMap<>(options);
    for (int index = 0; index < pairs.length; index += 2) {
      all.put(pairs[index], pairs[index + 1]);
    }
    return new TestWrite(table, all, partitions, clusters);
  }

  public TestWrite txn(String application, int version) {
    return with("txnAppId", application, "txnVersion", Integer.toString(version));
  }

  public TestWrite partitionBy(String... columns) {
    return new TestWrite(table, options, List.of(columns), clusters);
  }

  public TestWrite clusterBy(String... columns) {
    return new TestWrite(table, options, partitions, List.of(columns));
  }

  public WriteResult append(int... ids) {
    return append(TestSpark.ids(ids));
  }

  public WriteResult append(Dataset<Row> rows) {
    return save("append", rows);
  }

  public WriteResult overwrite(int... ids) {
    return overwrite(TestSpark.ids(ids));
  }

  public WriteResult overwrite(Dataset<Row> rows) {
    return save("overwrite", rows);
  }

  /** With an input that fails if it is read. */
  public WriteResult reset() {
    return with("refresh", "reset")
        .append(TestSpark.session().range(1).selectExpr("CAST(raise_error('read') AS INT) AS id"));
  }

  public WriteResult save(String mode, Dataset<Row> rows) {
    DataFrameWriter<Row> writer = rows.write().format("pipeline").mode(mode).options(options);
    if (!partitions.isEmpty()) {
      writer = writer.partitionBy(partitions.toArray(String[]::new));
    }
    if (!clusters.isEmpty()) {
      writer = writer.clusterBy(clusters.get(0), clusters.stream().skip(1).toArray(String[]::new));
    }
    writer.save(table.path());
    return Sluice.lastResult(rows.sparkSession()).orElseThrow();
  }
}
