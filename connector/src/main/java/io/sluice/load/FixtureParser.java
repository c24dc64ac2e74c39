package io.sluice.load;

import io.sluice.spec.Expectation;
import io.sluice.spec.Fixture;
import io.sluice.spec.InlineData;
import io.sluice.spec.Location;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads one fixture of a file. */
record FixtureParser(PipelineSpec pipeline, YamlFile file, Problems problems) {
  private static final String FAILED_RULES = "_failed_expectations";
  private static final Fields.Keys FIXTURE =
      new Fields.Keys("a fixture", List.of("name", "node", "sink", "given", "expect"), Map.of());
  private static final List<String> RESULTS =
      List.of("rows", "quarantined", "schema", "dropped", "violations");
  private static final Fields.Keys EXPECT =
      new Fields.Keys(
          "'expect'", Stream.concat(RESULTS.stream(), Stream.of("error")).toList(), Map.of());

  Optional<Fixture> parse(Yaml item) {
    return Fields.of(item, FIXTURE, problems).flatMap(this::parse);
  }

  private Optional<Fixture> parse(Fields fixture) {
    Optional<Yaml.Text> name = fixture.requiredText("name", "Say in a few words what it checks.");
    Optional<NodeSpec> node =
        fixture.requiredText("node", "Name the node that it runs.").flatMap(this::node);
    Optional<Yaml> expect =
        fixture.required("expect", "Say what must come out, as in expect: {rows: [{id: 1}]}.");
    if (node.isEmpty()) {
      return Optional.empty();
    }
    List<Yaml> runs =
        fixture.get("given").orElse(null) instanceof Yaml.Sequence list && !list.items().isEmpty()
            ? list.items()
            : List.of(fixture.get("given").orElse(new Yaml.Mapping(List.of(), fixture.location())));
    List<Fixture.Input> inputs =
        fixture.mentions("given") == fixture.get("given").isPresent()
            ? new FixtureInputs(pipeline, node.get(), file, problems).parse(runs)
            : List.of();
    Optional<NodeSink> sink = sink(fixture, node.get());
    Optional<Fixture.Expected> expected =
        expect
            .flatMap(value -> Fields.of(value, EXPECT, problems))
            .map(keys -> expected(keys, node.get(), sink));
    return name.flatMap(
        title ->
            expected.map(
                result ->
                    new Fixture(
                        title.text(),
                        fixture.location(),
                        node.get().name(),
                        sink,
                        runs.size(),
                        inputs,
                        result)));
  }

  private Optional<NodeSpec> node(Yaml.Text name) {
    NodeSpec node = pipeline.byName().get(name.text());
    if (node == null) {
      problems.invalid(
          name.location(),
          "the pipeline has no node named '%s'".formatted(name.text()),
          Problems.didYouMean(name.text(), pipeline.byName().keySet())
              + "The command plan lists the nodes.");
    }
    return Optional.ofNullable(node);
  }

  private Optional<NodeSink> sink(Fields fixture, NodeSpec node) {
    List<NodeSink> sinks =
        node.sinks().stream().filter(sink -> !sink.spec().isQuarantine()).toList();
    Optional<Yaml.Text> wanted = fixture.text("sink");
    if (wanted.isEmpty()) {
      return node.primarySink().or(() -> sinks.stream().findFirst());
    }
    List<String> names = new ArrayList<>();
    for (NodeSink sink : sinks) {
      String position = String.valueOf(names.size() + 1);
      names.add(
          sink.spec().hasPath()
              ? pipeline.names().shown(sink.spec().target().path()).replaceFirst("^\\./", "")
              : position);
    }
    if (names.isEmpty()) {
      fixture.forbid(List.of("sink"), "is set, but the node stores no rows");
      return Optional.empty();
    }
    return fixture.choice("sink", names).map(name -> sinks.get(names.indexOf(name)));
  }

  private Fixture.Expected expected(Fields expect, NodeSpec node, Optional<NodeSink> sink) {
    if (expect.get("error").isPresent()) {
      expect.forbid(RESULTS, "cannot stand beside 'error': a node that fails has no result");
    } else if (EXPECT.known().stream().noneMatch(expect::mentions)) {
      problems.invalid(
          expect.location(),
          "'expect' checks nothing",
          "Give it one of %s; [] stands for no rows.".formatted(String.join(", ", EXPECT.known())));
    } else {
      expect.forbidEmpty(EXPECT.known(), "Write [] for no rows, or remove the key.");
    }
    List<String> rules =
        sink.map(own -> own.spec().expectations()).orElse(node.rules()).stream()
            .map(Expectation::name)
            .toList();
    Map<String, Fixture.Count> violations = new LinkedHashMap<>();
    for (Yaml.Entry entry : expect.entries("violations")) {
      checkRule(entry.key(), entry.location(), rules);
      count(entry.value()).ifPresent(count -> violations.put(entry.key(), count));
    }
    FixtureRows reader = new FixtureRows(file, problems);
    return new Fixture.Expected(
        expect.get("rows").flatMap(reader::read).map(FixtureRows.Table::rows),
        expect
            .get("quarantined")
            .flatMap(reader::read)
            .map(table -> withSortedRules(table.rows(), rules)),
        expect.get("schema").flatMap(reader::schema),
        expect.get("dropped").flatMap(this::count),
        violations,
        expect.text("error").map(text -> new Fixture.Text(text.text().strip(), text.location())));
  }

  private Optional<Fixture.Count> count(Yaml value) {
    if (value instanceof Yaml.Text text && text.text().matches("\\d{1,18}")) {
      return Optional.of(new Fixture.Count(Long.parseLong(text.text()), text.location()));
    }
    problems.invalid(
        value.location(), "a number of rows must be a whole number", "Write 0 or more.");
    return Optional.empty();
  }

  /** As a quarantine has them. A single value, as in CSV, lists them with commas. */
  private Fixture.Rows withSortedRules(Fixture.Rows rows, List<String> rules) {
    List<InlineData.Struct> sorted = new ArrayList<>();
    for (InlineData.Struct row : rows.values()) {
      Map<String, Optional<InlineData.Value>> fields = new LinkedHashMap<>(row.fields());
      fields.replaceAll(
          (column, value) ->
              column.equalsIgnoreCase(FAILED_RULES)
                  ? value.map(names -> sorted(names, rules))
                  : value);
      sorted.add(new InlineData.Struct(fields, row.location()));
    }
    return new Fixture.Rows(rows.location(), rows.columns(), sorted);
  }

  private InlineData.Value sorted(InlineData.Value value, List<String> rules) {
    List<String> names = new ArrayList<>();
    if (value instanceof InlineData.Scalar one) {
      names.addAll(
          rules.contains(one.text())
              ? List.of(one.text())
              : List.of(one.text().strip().split("\\s*,\\s*", -1)));
    } else if (value instanceof InlineData.Items list) {
      list.items()
          .forEach(
              item ->
                  names.add(
                      item.orElse(null) instanceof InlineData.Scalar name ? name.text() : ""));
    } else {
      problems.invalid(
          value.location(),
          "'%s' must be a list".formatted(FAILED_RULES),
          "List the names of the rules.");
    }
    names.forEach(name -> checkRule(name, value.location(), rules));
    return new InlineData.Items(
        names.stream()
            .sorted()
            .map(
                name ->
                    Optional.<InlineData.Value>of(new InlineData.Scalar(name, value.location())))
            .toList(),
        value.location());
  }

  private void checkRule(String name, Location location, List<String> rules) {
    if (!rules.contains(name)) {
      problems.invalid(
          location,
          "the node has no rule named '%s'".formatted(name),
          rules.isEmpty()
              ? "It has no expectations."
              : Problems.didYouMean(name, rules)
                  + "It has %s.".formatted(String.join(", ", rules)));
    }
  }
}
