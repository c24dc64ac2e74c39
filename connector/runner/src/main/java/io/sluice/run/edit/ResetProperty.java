package io.sluice.run.edit;

import io.sluice.name.Names;
import io.sluice.spec.TargetSpec;
import java.util.Map;

/** The table property that forbids a pipeline to replace a table's history. */
public final class ResetProperty {
  public static final String KEY = "pipelines.reset.allowed";

  private ResetProperty() {}

  /** The definition wins over the table's properties, since its write would set them. */
  public static boolean forbids(TargetSpec definition, Map<String, String> ofTable) {
    String stored = Names.ignoringCase(ofTable).getOrDefault(KEY, "true");
    return !Names.ignoringCase(definition.properties())
        .getOrDefault(KEY, stored)
        .strip()
        .equalsIgnoreCase("true");
  }
}
