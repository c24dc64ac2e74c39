package io.sluice.spec;

import io.sluice.name.ColumnNames;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** A file source's checked options, as its readers ask for them. */
public record FileOptions(String format, Map<String, String> values) implements Serializable {
  public static final String RESCUED_COLUMN = "rescueddatacolumn";
  public static final String EVOLUTION = "schemaevolutionmode";
  public static final String INFER_TYPES = "infercolumntypes";
  public static final String CASE_SENSITIVE = "readercasesensitive";
  public static final String HINTS = "schemahints";
  public static final String SCHEMA_LOCATION = "schemalocation";
  public static final String RECURSIVE = "recursivefilelookup";
  public static final String CLEANING = "cleansource";
  public static final String ARCHIVE = "sourcearchivedir";
  public static final String RETENTION = "cleansource.retentionduration";
  public static final String MOVED_TO = "cleansource.movedestination";
  public static final String OVERWRITES = "allowoverwrites";
  public static final String STRICT_GLOBS = "usestrictglobber";

  /** What becomes of a column that the schema lacks. */
  public enum Evolution {
    ADDNEWCOLUMNS,
    RESCUE,
    FAILONNEWCOLUMNS,
    NONE
  }

  public FileOptions {
    values = Map.copyOf(values);
  }

  public Optional<String> get(String key) {
    return Optional.ofNullable(values.get(key));
  }

  public boolean is(String key, String value) {
    return value.equalsIgnoreCase(values.get(key));
  }

  public boolean isOn(String key) {
    return is(key, "true");
  }

  public boolean isOff(String key) {
    return is(key, "false");
  }

  public FileOptions with(String key, String value) {
    Map<String, String> changed = new HashMap<>(values);
    changed.put(key, value);
    return new FileOptions(format, changed);
  }

  /** Those of the keys that are set. */
  public Map<String, String> only(String... keys) {
    Map<String, String> chosen = new HashMap<>(values);
    chosen.keySet().retainAll(List.of(keys));
    return chosen;
  }

  /** Whether the files have rows of cells, whose order counts, below a header or without one. */
  public boolean isTabular() {
    return format.equals("csv") || format.equals("excel");
  }

  /** Whether a file's name for a column differs from the schema's in a way that the user minds. */
  public boolean differsByCase(String inFile, String inSchema) {
    return isOn(CASE_SENSITIVE)
        && !ColumnNames.casedKey(inFile).equals(ColumnNames.casedKey(inSchema));
  }

  /** Whether a stream deletes or moves the files that it has read. */
  public boolean cleans() {
    return get(CLEANING).isPresent() && !is(CLEANING, "off");
  }

  /** The field for the text of an XML element that has other fields too. */
  public String valueTag() {
    return get("valuetag").orElse("_VALUE");
  }

  public Evolution evolution() {
    return asksForWidening()
        ? Evolution.ADDNEWCOLUMNS
        : Evolution.valueOf(get(EVOLUTION).orElse("none").toUpperCase(Locale.ROOT));
  }

  /** Whether inferred types are to widen, even where nothing is known about the sink. */
  public boolean asksForWidening() {
    return is(EVOLUTION, "addnewcolumnswithtypewidening");
  }

  /** Leaves out the values, which may hold credentials. */
  @Override
  public String toString() {
    return format + " options";
  }
}
