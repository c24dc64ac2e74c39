package io.sluice.format.delta.table;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.protocol.UniForm;
import io.sluice.schema.Redefinition;
import io.sluice.spec.TargetSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** Works out a table's properties after a write. */
record PropertyPlanner(SparkSession session, TargetSpec spec) {
  private static final String FEATURE = "delta.feature.";

  /** ALTER TABLE checks or rewrites the existing rows when it sets these; a write would not. */
  private static final List<String> NEED_ALTER_TABLE =
      List.of(
          "delta.constraints.",
          "delta.enableRowTracking",
          "delta.columnMapping.",
          "delta.enableIcebergCompat");

  Map<String, String> plan(DeltaSnapshot snapshot, Redefinition.Policy policy) {
    Optional<TableDefinition> table = snapshot.definition();
    Map<String, String> properties =
        new HashMap<>(table.map(TableDefinition::properties).orElseGet(this::sessionDefaults));
    if (policy == Redefinition.Policy.DEFINE) {
      // Delta's settings describe the files and the log, which the table keeps.
      properties.keySet().removeIf(key -> !key.matches("sluice\\..*|delta\\.(?!constraints\\.).*"));
    }
    UniForm.refuse(spec.properties(), spec.refusals());
    normalize(spec.properties())
        .forEach(
            (key, value) -> {
              if (value.equals(properties.get(key))
                  || protocolHas(snapshot.protocol(), key, value)) {
                return;
              }
              if (snapshot.exists()
                  && NEED_ALTER_TABLE.stream()
                      .anyMatch(start -> key.regionMatches(true, 0, start, 0, start.length()))) {
                throw spec.refusal(
                    ErrorCode.OPTION_INVALID,
                    "a write cannot set %s to '%s' on an existing table".formatted(key, value),
                    "Set it with ALTER TABLE, which also deals with the rows that are there.");
              }
              properties.put(key, value);
            });
    UniForm.refuse(properties, spec.refusals());
    return properties;
  }

  private Map<String, String> sessionDefaults() {
    Map<String, String> defaults = new HashMap<>();
    Sessions.settingsUnder(session, "spark.databricks.delta.properties.defaults.")
        .forEach((key, value) -> defaults.put("delta." + key, value));
    // Delta looks only for the defaults that it knows.
    defaults.entrySet().removeIf(entry -> DeltaRules.isUnknown(entry.getKey(), entry.getValue()));
    return normalize(defaults);
  }

  /** Delta moves these properties into the protocol, so they would look new at every write. */
  private static boolean protocolHas(
      DeltaSnapshot.TableProtocol protocol, String key, String value) {
    return switch (key) {
      case "delta.minReaderVersion" -> protocol.readerVersion() >= Integer.parseInt(value);
      case "delta.minWriterVersion" -> protocol.writerVersion() >= Integer.parseInt(value);
      default ->
          key.startsWith(FEATURE) && protocol.features().contains(key.substring(FEATURE.length()));
    };
  }

  private Map<String, String> normalize(Map<String, String> properties) {
    Map<String, String> normalized = new HashMap<>();
    properties.forEach(
        (key, value) -> {
          try {
            normalized.putAll(DeltaRules.normalize(Map.of(key, value)));
          } catch (Exception refused) {
            throw spec.refusal(
                ErrorCode.OPTION_INVALID,
                "table property '%s' cannot be '%s': %s"
                    .formatted(key, value, Refusals.reason(refused)),
                "Check it against Delta's list of table properties.",
                refused);
          }
        });
    return normalized;
  }
}
