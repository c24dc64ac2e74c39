package io.sluice.keys;

import java.util.Set;

/** The kinds of object in a pipeline. Only in an object are keys such as "variables" special. */
public enum ObjectKind {
  PIPELINE,
  NODE,
  SOURCE,
  TRANSFORMER,
  STEP,
  EXPECTATION,
  SINK,
  METADATA,
  /** A sink's column comments: a list of columns, or a map from name to column. */
  COLUMNS,
  COLUMN,
  /** An object with no objects in it. */
  DETAIL,
  /** No object: its keys are the user's own words. */
  DATA;

  private static final Set<String> SOURCE_DETAILS =
      Set.of("schema", "schema_definition", "reader_methods", "custom_reader");
  private static final Set<String> SINK_DETAILS =
      Set.of(
          "schema",
          "schema_definition",
          "writer_methods",
          "custom_writer",
          "merge_cdc_options",
          "shared");

  public boolean isObject() {
    return this != DATA && this != COLUMNS;
  }

  /** What each item of a list in this place is. */
  public ObjectKind item() {
    return this == COLUMNS ? COLUMN : this;
  }

  /** What the value of a lower-case key is. */
  public ObjectKind child(String key) {
    return switch (this) {
      case PIPELINE -> key.equals("nodes") ? NODE : DATA;
      case NODE ->
          switch (key) {
            case "source", "sources" -> SOURCE;
            case "transformer" -> TRANSFORMER;
            case "expectations" -> EXPECTATION;
            case "sinks" -> SINK;
            default -> DATA;
          };
      case SOURCE -> SOURCE_DETAILS.contains(key) ? DETAIL : DATA;
      case TRANSFORMER -> key.equals("nodes") ? STEP : DATA;
      case EXPECTATION -> key.equals("expr") || key.equals("tolerance") ? DETAIL : DATA;
      case SINK ->
          switch (key) {
            case "quarantine", "sinks" -> SINK;
            case "expectations" -> EXPECTATION;
            case "metadata" -> METADATA;
            default -> SINK_DETAILS.contains(key) ? DETAIL : DATA;
          };
      case METADATA -> key.equals("columns") ? COLUMNS : DATA;
      case COLUMNS -> COLUMN;
      case STEP, COLUMN, DETAIL, DATA -> DATA;
    };
  }
}
