package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.Notice;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** One action of a Lakehouse Plumber project, after its template, presets and tokens. */
final class PlumberAction {
  static final String TEST_KEYS =
      "tolerance columns filter reference source_columns reference_columns required_columns column"
          + " min_value max_value lookup_table lookup_columns lookup_result_columns expectations"
          + " on_violation";
  static final Fields.Keys KEYS =
      Fields.Keys.of(
          "an action",
          "name type source target description readMode write_target transform_type sql sql_path"
              + " operational_metadata expectations_file mode quarantine once module_path"
              + " depends_on function_name parameters custom_datasource_class schema_inline"
              + " schema_file enforcement test_type test_id "
              + TEST_KEYS);

  private final Flowgroup flowgroup;
  private final Yaml.Text name;
  private final String type;
  private final Fields keys;
  private final Optional<Yaml.Text> batchHandler;
  private Optional<Notice> refusal = Optional.empty();

  /**
   * What an action takes from its flowgroup.
   *
   * @param metadata the operational columns that the flowgroup and its presets ask for
   */
  record Flowgroup(String pipeline, String name, List<Yaml.Text> metadata) {}

  PlumberAction(
      Flowgroup flowgroup,
      Yaml.Text name,
      String type,
      Fields keys,
      Optional<Yaml.Text> batchHandler) {
    this.batchHandler = batchHandler;
    this.flowgroup = flowgroup;
    this.name = name;
    this.type = type;
    this.keys = keys;
  }

  /** The tag that {@code --pipeline} selects. No flowgroup's name can be taken for it. */
  static String tagOf(String pipeline) {
    return "pipeline:" + pipeline;
  }

  Flowgroup flowgroup() {
    return flowgroup;
  }

  String pipeline() {
    return flowgroup.pipeline();
  }

  String name() {
    return name.text();
  }

  String type() {
    return type;
  }

  Fields keys() {
    return keys;
  }

  /** A sink's Python, as it is written. */
  Optional<Yaml.Text> batchHandler() {
    return batchHandler;
  }

  Location location() {
    return keys.location();
  }

  /** The name of a node of its pipeline. */
  String qualified(String own) {
    return pipeline() + "." + own;
  }

  List<Yaml.Text> tags() {
    return Stream.of(tagOf(pipeline()), pipeline(), flowgroup.name())
        .distinct()
        .map(tag -> new Yaml.Text(tag, location()))
        .toList();
  }

  /** Empty if it has no {@code readMode}. */
  Optional<Boolean> streams() {
    return keys.choice("readMode", List.of("batch", "stream")).map("stream"::equals);
  }

  /** It loads all the same, and stops only a command that needs it. The first reason is kept. */
  void refuse(Notice reason) {
    refusal = refusal.or(() -> Optional.of(reason));
  }

  void refuse(Location location, String reason) {
    refuse(new Notice(location, reason));
  }

  Optional<Notice> refusal() {
    return refusal;
  }
}
