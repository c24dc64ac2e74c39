package io.sluice.definition.yaml;

import io.sluice.error.Location;
import java.util.LinkedHashMap;
import java.util.Map;

/** Collects what a definition says that changes neither data nor access, for one notice. */
public final class IdleClauses {
  private final Map<String, Location> firstUses = new LinkedHashMap<>();

  public void add(Location location, String clause) {
    firstUses.putIfAbsent(clause, location);
  }

  /** Whether Spark should get it. Any other is a variable, or Databricks' own and so noted. */
  public boolean isSparkSetting(Yaml.Entry setting) {
    if (setting.key().matches("pipelines\\..*|spark\\.databricks\\.(?!delta\\.).*")) {
      add(setting.location(), setting.key());
      return false;
    }
    // Only Databricks' Spark chooses that number itself.
    if (setting.key().equals("spark.sql.shuffle.partitions")
        && setting.value().wordAt().equalsIgnoreCase("auto")) {
      add(setting.location(), setting.key() + "=auto");
      return false;
    }
    return setting.key().startsWith("spark.");
  }

  public void giveNotice(Problems problems) {
    if (!firstUses.isEmpty()) {
      problems.notice(
          firstUses.values().iterator().next(),
          "these are accepted, and have no effect here: " + String.join(", ", firstUses.keySet()));
    }
  }
}
