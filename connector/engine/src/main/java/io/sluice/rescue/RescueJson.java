package io.sluice.rescue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.api.RescueResult;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The counts as two fields of a JSON object, as a write's result has them. */
public final class RescueJson {
  private static final String VALUES = "rescued_values";
  private static final String RECORDS = "unparsable_records";

  private RescueJson() {}

  /** Adds nothing if everything fitted. The function hides secrets in a column's name. */
  public static void put(ObjectNode json, RescueResult counts, UnaryOperator<String> shown) {
    if (!counts.equals(RescueResult.NONE)) {
      ObjectNode values = json.putObject(VALUES);
      counts.values().forEach((column, count) -> values.put(shown.apply(column), count));
      json.put(RECORDS, counts.unparsableRecords());
    }
  }

  public static RescueResult in(JsonNode json) {
    Map<String, Long> values = new HashMap<>();
    json.path(VALUES).forEachEntry((column, count) -> values.put(column, count.asLong()));
    return new RescueResult(values, json.path(RECORDS).asLong());
  }
}
