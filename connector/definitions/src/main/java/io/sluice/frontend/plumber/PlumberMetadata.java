package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The operational columns of a Lakehouse Plumber project, such as the time or the file of a row.
 */
final class PlumberMetadata {
  private static final Fields.Keys SECTION =
      Fields.Keys.of("'operational_metadata'", "columns presets defaults");
  private static final Fields.Keys COLUMN =
      Fields.Keys.of(
          "an operational column", "expression description applies_to enabled additional_imports");
  private static final Map<String, String> USUAL =
      Map.of(
          "_ingestion_timestamp", "F.current_timestamp()",
          "_source_file", "F.input_file_name()",
          "_pipeline_run_id", "F.lit('${pipeline_name}')",
          "_pipeline_name", "F.lit('${pipeline_name}')",
          "_flowgroup_name", "F.lit('${flowgroup_name}')");
  private static final Pattern ALL_COLUMNS =
      Pattern.compile(
          "\\*\\s*(df\\.columns|\\[\\s*(F\\.)?col\\((\\w+)\\)\\s+for\\s+\\3\\s+in\\s+df\\.columns\\s*])");
  private static final Pattern OF_FILE = Pattern.compile("\\b_metadata\\b");

  /** Empty for a column that no view gets. */
  private final Map<String, Optional<Yaml.Text>> columns = new TreeMap<>();

  private final Problems problems;

  PlumberMetadata(Fields project, Problems problems) {
    this.problems = problems;
    Optional<Fields> section = project.object("operational_metadata", SECTION);
    for (Yaml.Entry column : section.map(keys -> keys.entries("columns")).orElse(List.of())) {
      columns.put(column.key(), expression(column.value()));
    }
    if (columns.isEmpty()) {
      USUAL.forEach(
          (name, python) ->
              columns.put(name, Optional.of(new Yaml.Text(python, project.location()))));
    }
  }

  /** The names under an {@code operational_metadata} key; true and false add none. */
  static List<Yaml.Text> namesIn(Optional<Yaml> value, Problems problems) {
    return value
        .filter(given -> !(given instanceof Yaml.Text text && text.flag().isPresent()))
        .map(list -> problems.texts(list, "'operational_metadata'"))
        .orElse(List.of());
  }

  /** Whether it reads the hidden column that describes a row's file. */
  static boolean readsFile(Yaml.Text expression) {
    return OF_FILE.matcher(expression.text()).find();
  }

  /** Every name that such a column may have. */
  List<String> names() {
    return Stream.concat(columns.keySet().stream(), USUAL.keySet().stream())
        .distinct()
        .sorted()
        .toList();
  }

  void addTo(PlumberNode node) {
    of(node.action()).forEach(node::withColumn);
  }

  /** The PySpark expression of each column that the action adds, in the order of their names. */
  Map<String, Yaml.Text> of(PlumberAction action) {
    Optional<Yaml> own = action.keys().get("operational_metadata");
    Map<String, Yaml.Text> chosen = new TreeMap<>();
    if (own.orElse(null) instanceof Yaml.Text flag && flag.flag().equals(Optional.of(false))) {
      return chosen;
    }
    for (Yaml.Text name :
        Stream.concat(action.flowgroup().metadata().stream(), namesIn(own, problems).stream())
            .toList()) {
      if (!columns.containsKey(name.text())) {
        problems.notice(
            name.location(),
            "lhp.yaml defines no operational column '%s', so none is added".formatted(name.text()));
      }
      columns
          .getOrDefault(name.text(), Optional.empty())
          .ifPresent(python -> chosen.put(name.text(), filledIn(python, action)));
    }
    return chosen;
  }

  private Optional<Yaml.Text> expression(Yaml column) {
    Optional<Yaml.Text> python = column.textAt();
    if (python.isEmpty()) {
      python =
          Fields.of(column, COLUMN, problems)
              .filter(keys -> keys.flag("enabled").orElse(true))
              .filter(keys -> keys.strings("applies_to").contains("view"))
              .flatMap(
                  keys ->
                      keys.requiredText(
                          "expression",
                          "Give it one of PySpark's, such as F.current_timestamp()."));
    }
    return python.map(text -> text.withText(ALL_COLUMNS.matcher(text.text()).replaceAll("'*'")));
  }

  private static Yaml.Text filledIn(Yaml.Text python, PlumberAction action) {
    String text = python.text().replace("${pipeline_name}", escaped(action.pipeline()));
    return python.withText(text.replace("${flowgroup_name}", escaped(action.flowgroup().name())));
  }

  private static String escaped(String name) {
    return name.replace("\\", "\\\\").replace("'", "\\'").replace("\"", "\\\"");
  }
}
