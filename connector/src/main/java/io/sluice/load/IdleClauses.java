package io.sluice.load;

import io.sluice.spec.Location;
import java.util.LinkedHashMap;
import java.util.Map;

/** Collects what a definition says that changes neither data nor access, for one notice. */
final class IdleClauses {
  private final Map<String, Location> firstUses = new LinkedHashMap<>();

  void add(Location location, String clause) {
    firstUses.putIfAbsent(clause, location);
  }

  /** Whether Spark should get it. Any other is a variable, or Databricks' own and so noted. */
  boolean isSparkSetting(Yaml.Entry setting) {
    if (setting.key().matches("pipelines\\..*|spark\\.databricks\\.(?!delta\\.).*")) {
      add(setting.location(), setting.key());
      return false;
    }
    return setting.key().startsWith("spark.");
  }

  void giveNotice(Problems problems) {
    firstUses.values().stream()
        .findFirst()
        .ifPresent(
            first ->
                problems.notice(
                    first,
                    "these are accepted, and have no effect here: "
                        + String.join(", ", firstUses.keySet())));
  }
}
