package io.sluice.ingest.read;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;

/**
 * Lets a runner give the {@code cloudFiles} sources of a session their state folders and take their
 * notices, so that they need no {@code schemaLocation}. It goes by the session and not the thread,
 * since a call from Python arrives on a thread of its own.
 */
public final class CloudFilesHost implements AutoCloseable {
  private static final Map<SparkSession, CloudFilesHost> OPEN = new ConcurrentHashMap<>();

  private final SparkSession session;
  private final Function<String, SourceContext> contexts;

  private CloudFilesHost(SparkSession session, Function<String, SourceContext> contexts) {
    this.session = session;
    this.contexts = contexts;
  }

  /**
   * Until it is closed, each {@code load} in the session asks for the context of its path. Such a
   * load is always a stream, and throws {@link NoRowsYet} where there is nothing to infer from.
   */
  public static CloudFilesHost open(
      SparkSession session, Function<String, SourceContext> contexts) {
    CloudFilesHost host = new CloudFilesHost(session, contexts);
    OPEN.put(session, host);
    return host;
  }

  static Optional<SourceContext> contextOf(SparkSession session, String path) {
    return Optional.ofNullable(OPEN.get(session)).map(host -> host.contexts.apply(path));
  }

  @Override
  public void close() {
    OPEN.remove(session, this);
  }
}
