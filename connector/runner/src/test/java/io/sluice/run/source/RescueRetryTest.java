package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.Sluice;
import io.sluice.api.RescueResult;
import io.sluice.api.WriteResult;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class RescueRetryTest {
  @Test
  void aValueCountsOnceHoweverOftenItIsRead(@TempDir Path folder) {
    Dataset<Row> rows =
        new FileProject(folder)
            .write("in/a.csv", "id,qty\n1,two\n2,3\n")
            .read(
                "path: in, format: csv, schema: 'id INT, qty INT', reader_kwargs:"
                    + " {rescuedDataColumn: rest}");
    UDF1<Integer, Boolean> failsOnce =
        id -> {
          if (id == 2 && TaskContext.get().attemptNumber() == 0) {
            throw new IllegalStateException("The first attempt fails");
          }
          return true;
        };
    Dataset<Row> flaky =
        rows.where(functions.udf(failsOnce, DataTypes.BooleanType).apply(functions.col("id")));

    flaky
        .repartition(2)
        .union(rows)
        .write()
        .format("pipeline")
        .save(folder.resolve("out").toString());

    WriteResult result = Sluice.lastResult(rows.sparkSession()).orElseThrow();
    assertThat(result.rowsIn()).isEqualTo(4);
    assertThat(result.rescued()).isEqualTo(new RescueResult(Map.of("qty", 1L), 0));
  }
}
