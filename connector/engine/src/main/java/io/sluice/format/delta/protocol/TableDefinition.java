package io.sluice.format.delta.protocol;

import io.sluice.spec.Layout;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What a Delta table's metadata says. Clustering columns are dotted names. */
public record TableDefinition(
    StructType schema, Layout layout, Map<String, String> properties, Optional<String> comment) {
  public TableDefinition {
    properties = Map.copyOf(properties);
  }

  public TableDefinition withProperties(Map<String, String> all) {
    return new TableDefinition(schema, layout, all, comment);
  }

  public boolean isEnabled(String property) {
    return Boolean.parseBoolean(properties.get(property));
  }

  public boolean mapsColumns() {
    return !properties.getOrDefault("delta.columnMapping.mode", "none").equalsIgnoreCase("none");
  }

  public boolean isAppendOnly() {
    return isEnabled("delta.appendOnly");
  }

  public boolean hasChangeFeed() {
    return isEnabled("delta.enableChangeDataFeed") || isEnabled("delta.enableChangeDataCapture");
  }

  /** The name under which a column appears in files, statistics and partition values. */
  public String physicalName(StructField column) {
    String key = "delta.columnMapping.physicalName";
    return mapsColumns() && column.metadata().contains(key)
        ? column.metadata().getString(key)
        : column.name();
  }

  /** Those of a table's properties that are Delta's own. */
  public static Map<String, String> deltaProperties(Map<String, String> properties) {
    Map<String, String> own = new HashMap<>(properties);
    own.keySet().removeIf(key -> !key.startsWith("delta."));
    return own;
  }
}
