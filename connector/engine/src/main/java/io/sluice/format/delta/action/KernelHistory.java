package io.sluice.format.delta.action;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.stored.Json;
import java.io.UncheckedIOException;
import java.util.function.UnaryOperator;

/**
 * Completes the commitInfo action that Kernel writes. Kernel's own has no metrics, tags or user
 * metadata, and never calls an append blind, which aborts concurrent transactions needlessly.
 */
public record KernelHistory(Commit commit, long readVersion) implements UnaryOperator<String> {

  /** Any other action passes through. */
  @Override
  public String apply(String action) {
    if (!action.startsWith("{\"commitInfo\"")) {
      return action;
    }
    JsonNode parsed;
    try {
      parsed = Json.read(action);
    } catch (JsonProcessingException malformed) {
      throw new UncheckedIOException(malformed);
    }
    ObjectNode info =
        parsed
            .withObjectProperty("commitInfo")
            .put("operation", commit.history().merge().isPresent() ? MergeOperation.NAME : "WRITE")
            .put("isolationLevel", "Serializable")
            .put("isBlindAppend", !commit.history().dependsOnRows());
    if (readVersion >= 0) {
      info.put("readVersion", readVersion);
    }
    ObjectNode parameters = info.putObject("operationParameters");
    if (commit.history().merge().isEmpty()) {
      parameters
          .put("mode", commit.mode().name())
          .put("partitionBy", Json.write(commit.definition().layout().partitionBy()));
    }
    commit.history().predicate().ifPresent(text -> parameters.put("predicate", text));
    commit.history().userMetadata().ifPresent(text -> info.put("userMetadata", text));
    ObjectNode metrics = info.putObject("operationMetrics");
    commit.metrics().forEach((name, value) -> metrics.put(name, value.toString()));
    commit.tags().forEach(info.putObject("tags")::put);
    return parsed.toString();
  }
}
