package io.sluice.format.delta.protocol;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import java.util.Map;
import java.util.Optional;

/**
 * Delta converts a commit for Iceberg's or Hudi's readers only in a write through its own catalog.
 * After one of Sluice's they would go on seeing the old rows.
 */
public final class UniForm {
  private static final String PROPERTY = "delta.universalFormat.enabledFormats";

  private UniForm() {}

  /** The formats that a table with these properties is converted to. */
  public static Optional<String> formatsIn(Map<String, String> properties) {
    return properties.entrySet().stream()
        .filter(property -> property.getKey().equalsIgnoreCase(PROPERTY))
        .map(Map.Entry::getValue)
        .filter(formats -> !formats.isBlank())
        .findFirst();
  }

  public static void refuse(Map<String, String> properties, Refusals refusals) {
    Optional<String> formats = formatsIn(properties);
    if (formats.isPresent()) {
      throw refusals.of(
          ErrorCode.UNSUPPORTED,
          "it has UniForm (%s=%s), whose metadata Sluice cannot write, so those readers would miss the rows"
              .formatted(PROPERTY, formats.get()),
          "Write it by name with format(\"delta\"), or remove the property.");
    }
  }
}
