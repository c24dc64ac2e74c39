package io.sluice.frontend.plumber;

import io.sluice.definition.expand.Warehouse;
import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.BuiltInStep;
import io.sluice.spec.BuiltInWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Turns a data_quality transform into a node with rules, or into the three nodes of a quarantine.
 */
record PlumberQuality(PlumberNode view, PlumberContext context) {
  private static final Fields.Keys QUARANTINE =
      Fields.Keys.of("'quarantine'", "dlq_table source_table");
  private static final Fields.Keys RULE =
      Fields.Keys.of(
          "an expectation",
          "name message expression constraint failureAction action type description");
  private static final List<String> ACTIONS = List.of("warn", "drop", "fail");
  private static final List<String> TYPES = List.of("expect", "expect_or_drop", "expect_or_fail");

  private record Rule(String name, Yaml.Text condition, String action) {
    Yaml as(String chosen) {
      return MappingBuilder.rule(new Yaml.Text(name, condition.location()), condition, chosen);
    }
  }

  /** The dead-letter table's folder, and the name of the table that the rows are meant for. */
  private record Tables(String folder, String source) {
    List<Yaml.Entry> entries(Location location) {
      return new MappingBuilder(location)
          .put("folder", new Yaml.Text(folder, location, Yaml.Trait.STRING))
          .put("source_table", new Yaml.Text(source, location, Yaml.Trait.STRING))
          .build()
          .entries();
    }
  }

  /** Gives the further nodes that it needs. */
  List<PlumberNode> fill() {
    Fields keys = view.action().keys();
    List<Rule> rules =
        keys.requiredText("expectations_file", "Name a YAML or JSON file of rules.")
            .map(path -> rulesIn(context.yaml(view.action(), path)))
            .orElse(List.of());
    if (keys.choice("mode", List.of("dqe", "quarantine")).equals(Optional.of("quarantine"))) {
      Optional<Tables> tables =
          keys.required("quarantine", "Give it a dlq_table and a source_table.")
              .flatMap(given -> Fields.of(given, QUARANTINE, context.problems()))
              .flatMap(this::tables);
      if (tables.isPresent() && !rules.isEmpty()) {
        return quarantine(rules, tables.get());
      }
    } else {
      keys.forbid("quarantine", "needs 'mode: quarantine'");
    }
    PlumberTransforms.readSource(view, true, context);
    context.metadata().addTo(view);
    view.keys().put("expectations", rules.stream().map(rule -> rule.as(rule.action())).toList());
    return List.of();
  }

  /** One scan parts the rows, so each either passes or is a dead letter. */
  private List<PlumberNode> quarantine(List<Rule> rules, Tables tables) {
    PlumberAction action = view.action();
    Location location = action.location();
    Map<String, Yaml.Text> metadata = context.metadata().of(action);
    PlumberNode checker = new PlumberNode(action, view.name() + ".rules");
    PlumberTransforms.readSource(checker, true, context);
    if (!checker.isStream()) {
      action.refuse(
          location,
          "action '%s' quarantines a batch; give it and its load 'readMode: stream'"
              .formatted(action.name()));
      view.read(new MappingBuilder(location).put("node_name", checker.name()), true);
      return List.of(checker);
    }
    // A recycled row comes from no file, so it keeps what its first file said.
    metadata.entrySet().stream()
        .filter(column -> PlumberMetadata.readsFile(column.getValue()))
        .forEach(column -> checker.withColumn(column.getKey(), column.getValue()));
    List<Yaml> quarantining = rules.stream().map(rule -> rule.as("quarantine")).toList();
    MappingBuilder details =
        new MappingBuilder(location)
            .putAll(tables.entries(location))
            .put("rules", quarantining)
            .putTexts("unhashed", context.metadata().names());
    MappingBuilder letters =
        writer(BuiltInWriter.DEAD_LETTERS, details.build().entries()).put("is_quarantine", "true");
    checker.keys().put("expectations", quarantining).put("sinks", List.of(letters.build()));

    PlumberNode recycler = new PlumberNode(action, view.name() + ".fixes");
    context.datasets().addQuarantine(recycler, tables.folder(), tables.source());
    recycler.read(new MappingBuilder(location).put("node_name", checker.name()), true);
    recycler.add(new BuiltInStep.ReadFixes(location, tables.folder(), tables.source()));
    List<Yaml> dropping =
        rules.stream()
            .filter(rule -> !rule.condition().text().contains("_rescued_data"))
            .map(rule -> rule.as("drop"))
            .toList();
    Yaml outbox = writer(BuiltInWriter.OUTBOX, tables.entries(location)).build();
    recycler.keys().put("expectations", dropping).put("sinks", List.of(outbox));

    view.read(new MappingBuilder(location).put("node_name", checker.name()), true);
    view.add(new BuiltInStep.AddRecycled(location, tables.folder(), tables.source()));
    view.after(recycler.name());
    metadata.entrySet().stream()
        .filter(column -> !PlumberMetadata.readsFile(column.getValue()))
        .forEach(column -> view.withColumn(column.getKey(), column.getValue()));
    return List.of(checker, recycler);
  }

  private MappingBuilder writer(BuiltInWriter writer, List<Yaml.Entry> arguments) {
    return PlumberSinks.writer(new Yaml.Text(writer.id(), view.action().location()), arguments);
  }

  private Optional<Tables> tables(Fields quarantine) {
    Optional<Yaml.Text> source =
        quarantine.requiredText("source_table", "Name the table that the rows are meant for.");
    Stream.concat(source.stream(), quarantine.text("dlq_table").stream())
        .filter(name -> name.isSecret())
        .forEach(name -> SecretUses.refuse(name.location(), "a table's name", context.problems()));
    Warehouse names = new Warehouse(Path.of(""), PlumberDatasets.UNQUALIFIED, context.problems());
    return quarantine
        .requiredText("dlq_table", "Name the table for rejected rows.")
        .flatMap(table -> names.locate(table, Optional.empty(), Optional.empty()))
        .flatMap(folder -> source.map(owner -> new Tables(folder, owner.text())));
  }

  private List<Rule> rulesIn(Yaml file) {
    Yaml listed = file.at("expectations").orElse(file);
    List<Rule> rules = new ArrayList<>();
    Problems problems = context.problems();
    int declared = 0;
    if (listed instanceof Yaml.Mapping byCondition) {
      for (Yaml.Entry entry : byCondition.entries()) {
        declared++;
        Yaml condition =
            context
                .substitutions()
                .applyToFile(new Yaml.Text(entry.key(), entry.location()), view.action()::refuse);
        Fields.of(entry.value(), RULE, problems)
            .flatMap(keys -> problems.text(condition, "a condition").map(text -> rule(keys, text)))
            .ifPresent(rules::add);
      }
    } else {
      for (Yaml item : problems.items(listed, "the expectations")) {
        declared++;
        Fields.of(item, RULE, problems)
            .flatMap(
                keys ->
                    keys.text("constraint")
                        .or(() -> keys.requiredText("expression", "Give it a SQL condition."))
                        .map(text -> rule(keys, text)))
            .ifPresent(rules::add);
      }
    }
    if (declared == 0
        && !(listed instanceof Yaml.Refused)
        && view.action().keys().mentions("quarantine")) {
      context.invalid(file.location(), "a quarantine has no expectations", "List at least one.");
    }
    return rules;
  }

  private static Rule rule(Fields keys, Yaml.Text condition) {
    return new Rule(
        keys.text("name").or(() -> keys.text("message")).orElse(condition).text(),
        condition,
        keys.choice("failureAction", ACTIONS)
            .or(() -> keys.choice("action", ACTIONS))
            .or(() -> keys.choice("type", TYPES).map(type -> ACTIONS.get(TYPES.indexOf(type))))
            .orElse("warn"));
  }
}
