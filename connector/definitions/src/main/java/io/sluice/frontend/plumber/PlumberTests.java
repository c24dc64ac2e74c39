package io.sluice.frontend.plumber;

import io.sluice.definition.keys.NodeKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Turns a test action into a native test, which has the same fields. */
record PlumberTests(PlumberAction action, PlumberContext context) {
  private static final List<String> DATASETS = List.of("source", "reference", "lookup_table");
  private static final List<String> COPIED = List.of(PlumberAction.TEST_KEYS.split(" ", -1));

  /** One that cannot run is a node instead, which says why when the tests are asked for. */
  void addTo(List<Yaml> tests, List<Yaml> nodes) {
    Optional<Yaml> test = action.refusal().isEmpty() ? test() : Optional.empty();
    if (action.refusal().isEmpty()) {
      test.ifPresent(tests::add);
    } else {
      PlumberNode node = new PlumberNode(action, name());
      node.keys().put("on_request", "true");
      nodes.add(node.build());
    }
  }

  private String name() {
    return action.qualified(action.flowgroup().name() + "." + action.name());
  }

  private Optional<Yaml> test() {
    Fields keys = action.keys();
    context.ignore(keys, List.of("test_id"));
    Optional<String> type = keys.requiredChoice("test_type", NodeKeys.TEST_FIELDS.keySet());
    if (type.isEmpty()) {
      return Optional.empty();
    }
    MappingBuilder test =
        new MappingBuilder(action.location())
            .put("name", name())
            .put("type", type.get())
            .put("tags", action.tags());
    Function<Yaml.Text, Yaml> resolved =
        name -> name.withText(context.datasets().find(action, name).name());
    DATASETS.forEach(key -> test.put(key, keys.get(key).map(names -> names.mapTexts(resolved))));
    COPIED.stream()
        .filter(key -> !DATASETS.contains(key) && !List.of("expectations", "filter").contains(key))
        .forEach(key -> test.put(key, keys.get(key)));
    test.put("filter", PlumberValues.pasted(keys.get("filter")));
    test.put(
        "expectations",
        keys.items("expectations").stream().map(PlumberTests::failingByDefault).toList());
    if (keys.mentions("sql") || keys.mentions("sql_path")) {
      test.put(
          "sql",
          context.query(action, keys).map(sql -> context.datasets().batchQuery(action, sql)));
    }

    test.putTexts("depends_on", context.datasets().dependenciesOf(action));
    return Optional.of(test.build());
  }

  /** In Plumber a listed expectation does not take the test's action. */
  private static Yaml failingByDefault(Yaml rule) {
    if (!(rule instanceof Yaml.Mapping given)) {
      return rule;
    }
    Yaml.Mapping keys = given.without(Set.of("description"));
    return keys.get("on_violation").isPresent()
        ? keys
        : keys.with("on_violation", new Yaml.Text("fail", rule.location()));
  }
}
