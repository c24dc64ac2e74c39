package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.DefinitionPaths;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.error.Suggestions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives the actions of a Lakehouse Plumber template. Its YAML is parsed first, then each value is
 * rendered.
 */
final class PlumberTemplates {
  private static final Fields.Keys TEMPLATE =
      Fields.Keys.of("a template", "name version description author presets parameters actions");
  private static final Pattern PLAIN = Pattern.compile("\\{\\{\\s*([A-Za-z_]\\w*)\\s*}}");
  private static final Pattern JINJA = Pattern.compile("\\{[{%#]");
  private static final Pattern COLLECTION = Pattern.compile("(?s)\\[.*]|\\{}|\\{\\s*['\"].*:.*}");
  private static final Pattern TYPED = Pattern.compile("(?i)true|false|-?\\d+");

  private final PlumberFiles files;
  private final Problems problems;
  private @Nullable Jinja jinja;

  /** What a template adds to a flowgroup. */
  record Rendered(List<Yaml> actions, List<Yaml.Text> presets) {
    static final Rendered NOTHING = new Rendered(List.of(), List.of());
  }

  PlumberTemplates(PlumberFiles files, Problems problems) {
    this.files = files;
    this.problems = problems;
  }

  /**
   * The values for the {@code parameters} of a template or a blueprint; empty if one is missing.
   */
  static Optional<Map<String, Yaml>> bind(
      Fields owner, Yaml.Text use, List<Yaml.Entry> given, Problems problems) {
    Map<String, Yaml> values = new HashMap<>();
    given.forEach(entry -> values.put(entry.key(), entry.value()));
    boolean isWhole = true;
    for (Yaml parameter : owner.items("parameters")) {
      String name = parameter.wordAt("name");
      if (name.isEmpty()) {
        problems.invalid(
            parameter.location(), "a parameter has no 'name'", "Write it as '- name: table'.");
      } else if (!values.containsKey(name)
          && parameter.wordAt("required").equalsIgnoreCase("true")) {
        problems.invalid(
            use.location(),
            "'%s' needs the parameter '%s'".formatted(use.text(), name),
            Suggestions.slipFor(name, values.keySet())
                .map("Is '%s' meant to be it?"::formatted)
                .orElse("Give it a value."));
        isWhole = false;
      }
      values.putIfAbsent(name, parameter.at("default").orElse(new Yaml.Null(parameter.location())));
    }
    return isWhole ? Optional.of(values) : Optional.empty();
  }

  Rendered render(Yaml.Text name, List<Yaml.Entry> given) {
    if (DefinitionPaths.pathOf(name, problems).isEmpty()) {
      return Rendered.NOTHING;
    }
    Optional<String> path =
        Stream.of(".yaml", ".yml")
            .map(ending -> "templates/" + name.text() + ending)
            .filter(files::has)
            .findFirst();
    if (path.isEmpty()) {
      problems.invalid(
          name.location(),
          "there is no template '%s'".formatted(name.text()),
          Problems.didYouMean(
                  name.text(),
                  files.yamlUnder("templates").stream()
                      .map(each -> each.replaceAll("^templates/|\\.ya?ml$", ""))
                      .toList())
              + "A template is named by its file under templates/.");
      return Rendered.NOTHING;
    }
    Optional<Fields> template =
        Fields.of(files.yaml(name.withText(path.get())), TEMPLATE, problems);
    Optional<Map<String, Yaml>> values = template.flatMap(own -> bind(own, name, given, problems));
    if (values.isEmpty()) {
      return Rendered.NOTHING;
    }
    List<Yaml> actions =
        template.get().items("actions").stream()
            .map(action -> action.mapTexts(text -> render(text, values.get())))
            .toList();
    return new Rendered(actions, template.get().texts("presets"));
  }

  private Yaml render(Yaml.Text value, Map<String, Yaml> parameters) {
    if (!value.text().contains("{{") || !value.text().contains("}}")) {
      return value;
    }
    Matcher plain = PLAIN.matcher(value.text());
    if (plain.matches() && parameters.get(plain.group(1)) instanceof Yaml.Text text) {
      return typed(text);
    }
    if (plain.matches() && parameters.containsKey(plain.group(1))) {
      return Objects.requireNonNull(parameters.get(plain.group(1)));
    }
    boolean isPlain =
        !JINJA.matcher(plain.replaceAll("")).find()
            && plain
                .reset()
                .results()
                .allMatch(found -> parameters.get(found.group(1)) instanceof Yaml.Text);
    Optional<String> rendered =
        isPlain
            ? Optional.of(
                PlumberValues.filledIn(plain, parameters, problems.budget(), value.location()))
            : withJinja(value, parameters);
    return rendered
        .map(text -> typed(value.withText(text)))
        .orElseGet(() -> new Yaml.Refused(value.location()));
  }

  private Optional<String> withJinja(Yaml.Text value, Map<String, Yaml> parameters) {
    if (!value.text().contains("{%")) {
      IntFunction<Location> locations = value.locations();
      // A statement could define the name.
      for (Matcher found = PLAIN.matcher(value.text()); found.find(); ) {
        if (!parameters.containsKey(found.group(1))) {
          problems.notice(
              locations.apply(found.start()),
              "'%s' is no parameter, so it is left empty".formatted(found.group(1)));
        }
      }
    }
    if (jinja == null) {
      jinja = new Jinja();
    }
    return jinja.render(value, parameters, problems);
  }

  /** A result that looks like a list, a map, a flag, a whole number or None becomes one. */
  private Yaml typed(Yaml.Text result) {
    if (result.text().equals("None")) {
      return new Yaml.Null(result.location());
    }
    if (TYPED.matcher(result.text()).matches()) {
      return new Yaml.Text(result.text(), result.location());
    }
    Yaml collection = COLLECTION.matcher(result.text()).matches() ? files.inline(result) : result;
    return collection instanceof Yaml.Refused ? result : collection;
  }
}
