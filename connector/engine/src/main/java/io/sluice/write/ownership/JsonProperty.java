package io.sluice.write.ownership;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.stored.Json;
import java.util.Optional;

/** Sluice's table properties that hold JSON. */
public final class JsonProperty {

  private JsonProperty() {}

  public static <T> Optional<T> read(
      Optional<TableDefinition> table, String key, TypeReference<T> type, Refusals refusals) {
    String text = table.map(known -> known.properties().get(key)).orElse(null);
    if (text == null) {
      return Optional.empty();
    }
    try {
      return Optional.ofNullable(Json.reader().forType(type).<T>readValue(text));
    } catch (JsonProcessingException malformed) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "its property %s cannot be read: %s".formatted(key, text),
          "Restore the value from the table's history, or use the version of Sluice that wrote it.",
          malformed);
    }
  }
}
