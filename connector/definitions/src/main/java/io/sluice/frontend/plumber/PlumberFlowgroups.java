package io.sluice.frontend.plumber;

import io.sluice.definition.fixture.FixtureLoader;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.Limit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the flowgroups of a Lakehouse Plumber project, also those of blueprints, with their
 * variables in place.
 */
final class PlumberFlowgroups {
  private static final String FOLDER = "pipelines";
  private static final Pattern VARIABLE = Pattern.compile("%\\{(\\w+)}");
  private static final Fields.Keys BLUEPRINT =
      Fields.Keys.of("a blueprint", "name version description author parameters flowgroups");
  private static final Fields.Keys INSTANCE =
      Fields.Keys.of("a blueprint's instance", "use_blueprint parameters");
  private static final Fields.Keys LIST =
      Fields.Keys.of(
          "a list of flowgroups",
          "flowgroups pipeline use_template presets operational_metadata job_name description");

  private final Map<String, Fields> blueprints = new TreeMap<>();
  private final List<Yaml> found = new ArrayList<>();
  private final PlumberFiles files;
  private final Problems problems;

  private PlumberFlowgroups(PlumberFiles files, Problems problems) {
    this.files = files;
    this.problems = problems;
  }

  static List<Yaml> of(Fields project, PlumberFiles files, Problems problems) {
    PlumberFlowgroups all = new PlumberFlowgroups(files, problems);
    for (String path : all.chosen(project.texts("blueprint_include"), "blueprints")) {
      for (Yaml.Mapping document : files.documents(path)) {
        if (document.get(FixtureLoader.KEY).isPresent()) {
          continue; // A pattern without a folder also matches among the tests.
        }
        PlumberPresets.register(document, BLUEPRINT, "blueprint", all.blueprints, problems);
      }
    }
    List<Yaml.Text> include = project.texts("include");
    Predicate<String> isIncluded = include.isEmpty() ? path -> true : files.matching(include);
    Set<String> ofInstances =
        Set.copyOf(
            all.blueprints.isEmpty()
                ? List.of()
                : all.chosen(project.texts("instance_include"), FOLDER));
    Set<String> paths = new TreeSet<>(files.yamlUnder(FOLDER));
    paths.addAll(ofInstances);
    for (String path : paths) {
      boolean included =
          path.startsWith(FOLDER + "/") && isIncluded.test(path.substring(FOLDER.length() + 1));
      if (included || ofInstances.contains(path)) {
        for (Yaml.Mapping document :
            files.documents(path, text -> included || text.contains("blueprint"))) {
          if (document.get("use_blueprint").or(() -> document.get("blueprint")).isEmpty()) {
            if (included) {
              all.addFlowgroups(document);
            }
          } else if (ofInstances.contains(path) || all.blueprints.isEmpty()) {
            all.addInstance(document);
          }
        }
      }
    }
    return all.found;
  }

  private List<String> chosen(List<Yaml.Text> globs, String usualFolder) {
    return globs.isEmpty()
        ? files.yamlUnder(usualFolder)
        : files.yamlUnder("").stream().filter(files.matching(globs)).toList();
  }

  private void addFlowgroups(Yaml.Mapping document) {
    if (document.get("flowgroups").isEmpty()) {
      add(document, Map.of());
      return;
    }
    for (Yaml item : Fields.of(document, LIST, problems).orElseThrow().items("flowgroups")) {
      if (problems.mapping(item, "a flowgroup").isPresent() && item instanceof Yaml.Mapping own) {
        Set<String> replaced = new HashSet<>(Set.of("flowgroups"));
        own.entries().forEach(entry -> replaced.add(entry.key()));
        MappingBuilder flowgroup = new MappingBuilder(own.location()).putAll(own.entries());
        add(flowgroup.putAll(document.without(replaced).entries()).build(), Map.of());
      }
    }
  }

  /** The older form has {@code blueprint}, and its parameters beside it. */
  private void addInstance(Yaml.Mapping document) {
    List<Yaml.Entry> given =
        document.get("use_blueprint").isPresent()
            ? Fields.of(document, INSTANCE, problems).orElseThrow().entries("parameters")
            : document.without(Set.of("blueprint")).entries();
    Optional<Yaml.Text> name =
        document
            .get("use_blueprint")
            .or(() -> document.get("blueprint"))
            .flatMap(value -> problems.text(value, "the blueprint's name"));
    Optional<Fields> blueprint =
        name.flatMap(wanted -> PlumberPresets.find(wanted, "blueprint", blueprints, problems));
    if (blueprint.isEmpty()) {
      return;
    }
    List<String> declared =
        blueprint.get().items("parameters").stream()
            .map(parameter -> parameter.wordAt("name"))
            .toList();
    for (Yaml.Entry entry : given) {
      if (!declared.contains(entry.key())) {
        problems.invalid(
            entry.location(),
            "the blueprint has no parameter '%s'".formatted(entry.key()),
            Problems.didYouMean(entry.key(), declared) + "Declare it there, or remove it.");
      }
    }
    PlumberTemplates.bind(blueprint.get(), name.orElseThrow(), given, problems)
        .ifPresent(
            values ->
                blueprint.get().items("flowgroups").forEach(flowgroup -> add(flowgroup, values)));
  }

  private void add(Yaml flowgroup, Map<String, Yaml> parameters) {
    problems.budget().spendOn(flowgroup);
    problems.budget().spendLittle(parameters.size(), flowgroup.location());
    Map<String, Yaml> variables = new HashMap<>(parameters);
    for (Yaml.Entry own : problems.entriesAt(flowgroup, "variables")) {
      variables.put(own.key(), own.value());
    }
    found.add(
        variables.isEmpty()
            ? flowgroup
            : flowgroup.mapTexts(text -> withVariables(text, variables)));
  }

  /** Round by round, because a variable may hold others. */
  private Yaml withVariables(Yaml.Text value, Map<String, Yaml> variables) {
    String text = value.text();
    for (int level = 0; text.contains("%{"); level++) {
      Matcher mention = VARIABLE.matcher(text);
      Optional<String> unknown =
          mention
              .results()
              .map(each -> each.group(1))
              .filter(name -> !(variables.get(name) instanceof Yaml.Text))
              .findFirst();
      if (unknown.isPresent()) {
        problems.add(
            value.locationAt(Math.max(0, value.text().indexOf("%{" + unknown.get()))),
            ErrorCode.VARIABLE_UNKNOWN,
            "variable '%s' has no text as its value".formatted(unknown.get()),
            Problems.didYouSlip(unknown.get(), variables.keySet())
                + "Set it under 'variables', or as a parameter of the blueprint.");
        return new Yaml.Refused(value.location());
      }
      if (!mention.reset().find()) {
        break;
      }
      if (level == Limit.EXPANSION.most()) {
        return problems.refuse(
            value.location(),
            "variable '%s' contains itself, or a long chain of others".formatted(mention.group(1)),
            "Give it a plain value.");
      }
      text = PlumberValues.filledIn(mention, variables, problems.budget(), value.location());
    }
    return value.withText(text);
  }
}
