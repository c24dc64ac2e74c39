package io.sluice.pipeline;

import io.sluice.error.Credentials;
import io.sluice.options.Connector;
import java.util.Map;
import java.util.Optional;

/**
 * A table or a query of a database.
 *
 * @param options Spark's under lower-case keys, and the driver's as they were typed
 */
public record JdbcSource(String url, Map<String, String> options) implements ExternalSource {
  public JdbcSource {
    options = Map.copyOf(options);
  }

  /** Without the URL's user and settings, and without a query's text. */
  @Override
  public String description() {
    String server =
        Credentials.hide(url)
            .replaceFirst("[?;].*", "")
            .replaceFirst("(?<=://)[^/]*@|[^:]*/\\*\\*\\*(?=@)", "");
    String table = options.getOrDefault("dbtable", "(").strip();
    return server + " " + (table.startsWith("(") ? "(query)" : table);
  }

  /** None if the source names a driver of its own choice. */
  @Override
  public Optional<Connector> connector() {
    return Connector.forJdbcUrl(url)
        .filter(
            usual -> options.getOrDefault("driver", usual.className()).equals(usual.className()));
  }

  @Override
  public String toString() {
    return description();
  }
}
