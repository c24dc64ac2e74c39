package io.sluice.definition.datatest;

import io.sluice.definition.keys.NodeKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.expr.sql.SqlMask;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Turns the {@code tests} of a pipeline and of its nodes into nodes that run on request. They have
 * no sinks and nothing reads them, so they cannot change a table.
 */
public final class DataTests {
  /** Every test has this tag. */
  static final String TAG = "tests";

  private static final String KEY = "tests";
  private static final List<String> ACTIONS = NodeKeys.TEST.words("on_violation");
  private static final List<String> COMMON =
      List.of("name", "type", "on_violation", "source", "depends_on", "comment", "tags");
  private static final Fields.Keys TEST = Fields.Keys.of(NodeKeys.TEST);
  private static final Fields.Keys RULE = Fields.Keys.of(NodeKeys.TEST_EXPECTATION);

  private final List<Yaml> added = new ArrayList<>();
  private final Set<String> nodeNames = new HashSet<>();
  private final Problems problems;

  private DataTests(Problems problems) {
    this.problems = problems;
  }

  /** The same pipeline without the key {@code tests}, and with a node for each test. */
  public static Yaml desugar(Yaml pipeline, Problems problems) {
    if (!(pipeline instanceof Yaml.Mapping keys
        && keys.get("nodes").orElse(null) instanceof Yaml.Sequence declared)) {
      return withoutTests(pipeline);
    }
    DataTests tests = new DataTests(problems);
    for (Yaml node : declared.items()) {
      node.textAt("name").ifPresent(name -> tests.nodeNames.add(name.text()));
    }
    for (Yaml node : declared.items()) {
      if (node instanceof Yaml.Mapping owner && owner.textAt("name").isPresent()) {
        tests.addAll(owner, Optional.of(owner));
      }
    }
    tests.addAll(keys, Optional.empty());
    Yaml nodes =
        new Yaml.Sequence(
            Stream.concat(
                    declared.items().stream().map(DataTests::withoutTests), tests.added.stream())
                .toList(),
            declared.location());
    return withoutTests(
        keys.map(entry -> entry.key().equalsIgnoreCase("nodes") ? nodes : entry.value()));
  }

  private static Yaml withoutTests(Yaml value) {
    return value instanceof Yaml.Mapping keys
        ? new Yaml.Mapping(
            keys.entries().stream().filter(entry -> !entry.key().equalsIgnoreCase(KEY)).toList(),
            keys.location())
        : value;
  }

  private void addAll(Yaml.Mapping holder, Optional<Yaml.Mapping> owner) {
    for (Yaml test :
        holder.get(KEY).map(list -> problems.items(list, "'tests'")).orElse(List.of())) {
      int earlier = problems.count();
      Optional<Yaml> node = Fields.of(test, TEST, problems).flatMap(fields -> node(fields, owner));
      if (problems.count() == earlier) {
        node.ifPresent(added::add);
      }
    }
  }

  private Optional<Yaml> node(Fields test, Optional<Yaml.Mapping> owner) {
    Optional<Yaml.Text> name = test.requiredText("name", "Name it.");
    Optional<String> type = test.requiredChoice("type", NodeKeys.TEST_FIELDS.keySet());
    String action = test.choice("on_violation", ACTIONS).orElse("fail");
    if (name.isEmpty() || type.isEmpty()) {
      return Optional.empty();
    }
    List<String> own = NodeKeys.TEST_FIELDS.getOrDefault(type.get(), List.of());
    test.forbid(
        TEST.known().stream().filter(key -> !COMMON.contains(key) && !own.contains(key)).toList(),
        "does not apply to a %s test".formatted(type.get()));
    Optional<Yaml.Text> ownerName = owner.flatMap(node -> node.textAt("name"));
    DataTestQueries.Query query =
        new DataTestQueries(test, ownerName.isPresent(), nodeNames, problems).of(type.get());
    Optional<Yaml.Text> condition =
        query.condition().map(sql -> new Yaml.Text(sql, test.location()));
    List<Yaml> rules =
        condition.isPresent()
            ? List.of(MappingBuilder.rule(name.get(), condition.get(), action))
            : ownRules(test, type.get(), action);
    MappingBuilder node =
        new MappingBuilder(test.location())
            .put("name", ownerName.map(above -> above.text() + ".").orElse("") + name.get().text())
            .put("on_request", "true")
            .put("comment", test.get("comment"))
            .put("tags", tags(test, owner))
            .put(
                "depends_on",
                Stream.concat(ownerName.stream(), test.texts("depends_on").stream()).toList())
            .put("transformer", MappingBuilder.transformer(query.sql()))
            .put("expectations", rules);
    if (SqlMask.of(query.sql().text()).contains(DataTestQueries.SUBJECT)) {
      MappingBuilder source = new MappingBuilder(test.location());
      query
          .source()
          .ifPresentOrElse(
              table -> source.put("sql", "SELECT * FROM " + table),
              () -> source.put("node_name", ownerName).put("whole_sink", "true"));
      node.put("source", source.build());
    }
    return Optional.of(node.build());
  }

  /** A test has its node's tags too, so that a selection by tag finds both. */
  private static List<Yaml> tags(Fields test, Optional<Yaml.Mapping> owner) {
    List<Yaml> tags = new ArrayList<>(test.texts("tags"));
    tags.add(new Yaml.Text(TAG, test.location()));
    if (owner.flatMap(node -> node.get("tags")).orElse(null) instanceof Yaml.Sequence inherited) {
      tags.addAll(inherited.items());
    }
    return tags;
  }

  private List<Yaml> ownRules(Fields test, String type, String action) {
    List<Yaml> declared = test.items("expectations");
    if (declared.isEmpty() && type.equals("custom_sql")) {
      problems.notice(
          test.location(),
          "the test has no expectations, so no row can fail it; to fail on any row, add one whose"
              + " expression is false");
    } else if (declared.isEmpty()
        && (!test.mentions("expectations")
            || test.get("expectations").orElse(null) instanceof Yaml.Sequence)) {
      problems.invalid(
          test.location(),
          "the test has no expectations",
          "List at least one, with a name and an expression.");
    }
    List<Yaml> rules = new ArrayList<>();
    for (Fields rule : test.objects("expectations", RULE)) {
      Optional<Yaml.Text> name = rule.requiredText("name", "Name it.");
      Optional<Yaml.Text> expression = rule.requiredText("expression", "Give it a SQL condition.");
      String own = rule.choice("on_violation", ACTIONS).orElse(action);
      if (name.isPresent() && expression.isPresent()) {
        rules.add(MappingBuilder.rule(name.get(), expression.get(), own));
      }
    }
    return rules;
  }
}
