package io.sluice.bridge;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.delta.DeltaThrowable;
import org.apache.spark.sql.types.DataTypes;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds where a RESTORE or REPLACE took a table back. Delta rolls no transaction id back. */
public final class Rollbacks {
  private static final Logger LOG = LoggerFactory.getLogger(Rollbacks.class);
  private static final ObjectMapper JSON = new ObjectMapper();

  private final TableLog log;

  public Rollbacks(TableLog log) {
    this.log = log;
  }

  /**
   * The version that the last rollback among some commits went to; -1 for a replaced table. Empty
   * if there is none, as far as the log still tells.
   */
  public Optional<Long> lastAmong(long first, long last) throws IOException {
    for (long version = last; version >= first; version--) {
      Optional<String> line = log.firstLineOf(version);
      if (line.isEmpty()) {
        break;
      }
      JsonNode info = JSON.readTree(line.get()).path("commitInfo");
      String operation = info.path("operation").asText();
      if (operation.contains("REPLACE TABLE")) {
        return Optional.of(-1L);
      }
      if (operation.equals("RESTORE")) {
        long before = version - 1;
        Optional<Long> restored =
            restored(info.path("operationParameters")).map(found -> Math.min(found, before));
        if (!info.path("operationParameters").hasNonNull("version")) {
          restored.ifPresent(found -> checkSize(found, info.path("operationMetrics")));
        }
        return restored;
      }
    }
    return Optional.empty();
  }

  /** A transaction id's value in an earlier version; empty if the log no longer has that. */
  public Optional<Long> markerAt(long version, String id) {
    return ifKept(
        () -> {
          var earlier = log.sparkLog().getSnapshotAt(version, Scala.none(), Scala.none(), false);
          return Scala.list(earlier.setTransactions()).stream()
              .filter(marker -> marker.appId().equals(id))
              .mapToLong(marker -> marker.version())
              .findFirst()
              .orElse(-1L);
        });
  }

  private Optional<Long> restored(JsonNode parameters) {
    if (parameters.hasNonNull("version")) {
      return Optional.of(parameters.get("version").asLong());
    }
    return ifKept(
        () -> {
          Object micros =
              Expressions.valueOf(
                  parameters.path("timestamp").asText(),
                  DataTypes.TimestampType,
                  Sessions.timeZone(log.session()));
          return log.sparkLog()
              .history()
              .getActiveCommitAtTime(
                  DateTimeUtils.toJavaTimestamp((Long) micros), Scala.none(), true, true, false)
              .version();
        });
  }

  /**
   * Delta logs a RESTORE's time without its zone, so this session may read it as another version's.
   */
  private void checkSize(long version, JsonNode metrics) {
    Optional<Long> size =
        ifKept(
            () ->
                log.sparkLog()
                    .getSnapshotAt(version, Scala.none(), Scala.none(), false)
                    .sizeInBytes());
    if (size.filter(bytes -> bytes != metrics.path("tableSizeAfterRestore").asLong(bytes))
        .isPresent()) {
      throw new Refusals(log.root().toString())
          .of(
              ErrorCode.MERGE_STATE_CONFLICT,
              "it was restored to a time that means another version in this session's time zone, so"
                  + " its CDC state is not known",
              "Run the RESTORE again with VERSION AS OF, or merge once in the time zone that"
                  + " restored it.");
    }
  }

  private static Optional<Long> ifKept(Supplier<Long> lookUp) {
    try {
      return Optional.of(lookUp.get());
    } catch (Exception failure) { // Scala does not declare its checked exceptions.
      if (!(failure instanceof DeltaThrowable || failure instanceof AnalysisException)) {
        throw failure;
      }
      LOG.warn("The version that a RESTORE went back to is no longer in the log", failure);
      return Optional.empty();
    }
  }
}
