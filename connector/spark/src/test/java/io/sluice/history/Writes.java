package io.sluice.history;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.delta.exceptions.MetadataChangedException;
import io.sluice.api.WriteResult;
import io.sluice.history.Step.Item;
import io.sluice.history.Step.Kind;
import io.sluice.history.Step.Write;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Makes the calls that a history's writes stand for. */
record Writes(Setup setup, TestTable table) {
  WriteResult send(Write write) {
    TestWrite call =
        switch (setup.sharing()) {
          case COLUMN -> table.writer(write.writer());
          case PREDICATE ->
              table
                  .writer(write.writer())
                  .with("shared.where", "region = '" + write.writer() + "'");
          case NONE -> table.write("reset_mode", "truncate");
        };
    if (write.transaction().isPresent()) {
      call = call.txn(write.transaction().get().application(), write.transaction().get().version());
    }
    if (write.kind() == Kind.RESET) {
      return call.reset();
    }
    for (TableModel.Rule rule : TableModel.RULES) {
      String prefix = rule.action().equals("warn") ? "expect." : "expect_or_" + rule.action() + ".";
      call = call.with(prefix + rule.name(), rule.sql());
    }
    if (write.kind().merges()) {
      call =
          call.with("merge_cdc_options.primary_keys", "id", "merge_cdc_options.order_by", "seq")
              .with("merge_cdc_options.scd_type", "" + setup.scdType())
              .with("merge_cdc_options.delete_where", "op = 'delete'")
              .with("merge_cdc_options.exclude_columns", "op");
    }
    call = setup.partitioned() ? call.partitionBy("region") : call;
    return switch (write.kind()) {
      case OVERWRITE -> call.overwrite(frame(write));
      case REPLACE_WHERE -> call.with("replaceWhere", "id % 2 = 0").overwrite(frame(write));
      case FULL_REFRESH, FULL_MERGE -> call.with("refresh", "full").append(frame(write));
      default -> call.append(frame(write));
    };
  }

  /**
   * By plain Delta, which must try again only if a rival has changed the columns or properties, as
   * a writer's first merge does.
   */
  void sendPlain(Write write) {
    Dataset<Row> rows = frame(write);
    if (setup.sharing() == Setup.Sharing.COLUMN) {
      rows = rows.withColumn("_pipeline_writer", functions.lit(write.writer()));
    }
    for (int attempt = 1; ; attempt++) {
      List<Object> before = definition();
      try {
        rows.write().format("delta").mode("append").save(table.path());
        return;
      } catch (MetadataChangedException conflict) {
        assertThat(definition()).as("after %s", conflict).isNotEqualTo(before);
        assertThat(attempt).as("attempts of plain Delta").isLessThan(5);
      }
    }
  }

  private List<Object> definition() {
    return List.of(table.read().schema(), table.properties());
  }

  private Dataset<Row> frame(Write write) {
    StructType schema = new StructType();
    for (String column : input(write, new Item(0, 0, 0, 0, false)).keySet()) {
      boolean isText = column.equals("region") || column.equals("op");
      schema = schema.add(column, isText ? DataTypes.StringType : DataTypes.IntegerType);
    }
    return session()
        .createDataFrame(
            write.items().stream()
                .map(item -> RowFactory.create(input(write, item).values().toArray()))
                .toList(),
            schema);
  }

  private Map<String, Object> input(Write write, Item item) {
    Map<String, Object> row = TableModel.columns(setup, write.writer(), item, write.extras());
    if (write.kind().merges()) {
      row.put("op", item.deletes() ? "delete" : "upsert");
    }
    return row;
  }
}
