package io.sluice.testing;

import io.sluice.api.CustomWriter;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Keeps what it is given under its argument {@code key}, and throws its argument {@code fail}. */
public final class RecordingWriter implements CustomWriter {
  private static final Map<String, List<Call>> CALLS = new ConcurrentHashMap<>();

  /** One call's rows as sorted text. */
  public record Call(List<String> rows, String schema, Context context) {}

  public static List<Call> calls(Object key) {
    return CALLS.computeIfAbsent(key.toString(), any -> new CopyOnWriteArrayList<>());
  }

  @Override
  public void write(Dataset<Row> rows, Context context) throws IOException {
    if (context.arguments().containsKey("fail")) {
      throw new IOException(context.arguments().get("fail"));
    }
    calls(context.arguments().get("key"))
        .add(new Call(TestTable.text(rows), rows.schema().simpleString(), context));
  }
}
