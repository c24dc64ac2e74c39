package io.sluice.merge;

import static io.sluice.testing.TestSpark.session;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.sluice.stored.Json;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.types.StructType;

/** Short ways to write merges in tests. */
public final class Merges {
  private Merges() {}

  /** Keys without their prefix, and values, in turn. */
  public static TestWrite merge(TestWrite write, String... options) {
    String[] whole = options.clone();
    for (int index = 0; index < whole.length; index += 2) {
      whole[index] = "merge_cdc_options." + whole[index];
    }
    return write.with(whole);
  }

  /** For {@link #events}: keyed by id, ordered by a sequence that the target does not store. */
  public static TestWrite cdc(TestWrite write, String... options) {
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
  public static Dataset<Row> events(String text) {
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

  /** The option that lists flows, from each one's node and sequence in turn. */
  public static String flows(String... pairs) {
    ArrayNode flows = Json.array();
    for (int index = 0; index < pairs.length; index += 2) {
      flows.addObject().put("node_name", pairs[index]).put("order_by", pairs[index + 1]);
    }
    return flows.toString();
  }

  /** Leaves the log as its retention does: a checkpoint, and no commit before that. */
  public static void expireLog(TestTable table) throws IOException {
    // Twice, so that a commit after the last write is among those that go.
    for (int commit = 0; commit < 2; commit++) {
      table.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.checkpointInterval' = '1')");
    }
    List<String> log =
        table.entries().stream().filter(name -> name.matches("_delta_log/\\d{20}\\..*")).toList();
    String last = Collections.max(log).replaceFirst("\\..*", "");
    for (String name : log) {
      if (!name.startsWith(last)) {
        Files.delete(table.folder().resolve(name));
      }
    }
    DeltaLog.clearCache();
  }

  static List<String> stateFiles(TestTable table) {
    return table.entries().stream()
        .filter(name -> name.startsWith("_sluice_cdc") && name.endsWith(".parquet"))
        .toList();
  }
}
