package io.sluice.merge;

import static io.sluice.testing.TestSpark.session;

import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** Short ways to write merges in tests. */
final class Merges {
  private Merges() {}

  /** Keys without their prefix, and values, in turn. */
  static TestWrite merge(TestWrite write, String... options) {
    String[] whole = options.clone();
    for (int index = 0; index < whole.length; index += 2) {
      whole[index] = "merge_cdc_options." + whole[index];
    }
    return write.with(whole);
  }

  /** For {@link #events}: keyed by id, ordered by a sequence that the target does not store. */
  static TestWrite cdc(TestWrite write, String... options) {
    return merge(
        merge(
            write,
            "primary_keys",
            "id",
            "order_by",
            "seq",
            "delete_where",
            "op = 'D'",
            "exclude_columns",
            "seq, op"),
        options);
  }

  /** From text such as {@code "1 red @3, 2 @4"}; an event without a colour is a delete. */
  static Dataset<Row> events(String text) {
    List<Row> rows = new ArrayList<>();
    for (String event : text.isEmpty() ? new String[0] : text.split(", ")) {
      String[] words = event.split(" ");
      boolean deletes = words.length == 2;
      rows.add(
          RowFactory.create(
              Integer.valueOf(words[0]),
              deletes || words[1].equals("null") ? null : words[1],
              Integer.valueOf(words[words.length - 1].substring(1)),
              deletes ? "D" : "U"));
    }
    return session()
        .createDataFrame(rows, StructType.fromDDL("id INT, colour STRING, seq INT, op STRING"))
        .coalesce(1);
  }

  static List<String> stateFiles(TestTable table) {
    return table.entries().stream()
        .filter(name -> name.startsWith("_sluice_cdc") && name.endsWith(".parquet"))
        .toList();
  }
}
