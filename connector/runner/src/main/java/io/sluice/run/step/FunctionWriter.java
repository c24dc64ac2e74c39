package io.sluice.run.step;

import com.hubspot.jinjava.interpret.Context;
import io.sluice.api.CustomWriter;
import java.util.Map;
import java.util.UUID;
import java.util.WeakHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Leads from a write's options, which are only text, to the writer that a definition holds. */
public final class FunctionWriter implements CustomWriter {
  static final String TICKET = "sluice.function";

  /** An entry lasts as long as its pipeline. */
  private static final Map<CustomWriter, String> TICKETS = new WeakHashMap<>();

  static synchronized String ticketOf(CustomWriter code) {
    return TICKETS.computeIfAbsent(code, first -> UUID.randomUUID().toString());
  }

  private static synchronized CustomWriter codeOf(@Nullable String ticket) {
    return TICKETS.entrySet().stream()
        .filter(entry -> entry.getValue().equals(ticket))
        .map(Map.Entry::getKey)
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("no loaded pipeline has this function"));
  }

  @Override
  public void write(Dataset<Row> rows, Context context) throws Exception {
    codeOf(context.arguments().get(TICKET)).write(rows, context);
  }
}
