package io.sluice.frontend.plumber;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.secret.SecretUses;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Limit;
import io.sluice.error.Location;
import io.sluice.pipeline.Notice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Reads a Lakehouse Plumber project as one native pipeline, whose nodes are tagged with Plumber's
 * pipelines.
 */
final class PlumberProject {
  static final String FILE = "lhp.yaml";
  private static final String ANSI = "spark.sql.ansi.enabled";
  private static final List<String> IDLE =
      List.of("event_log", "monitoring", "test_reporting", "uc_tagging", "wheel", "sandbox");
  static final Fields.Keys KEYS =
      Fields.Keys.of(
          FILE,
          "name include blueprint_include instance_include operational_metadata version description"
              + " author created_date required_lhp_version apply_formatting "
              + String.join(" ", IDLE));
  private static final Fields.Keys FLOWGROUP =
      Fields.Keys.of(
          "a flowgroup",
          "pipeline flowgroup actions variables presets use_template template_parameters"
              + " operational_metadata job_name description");
  private static final Map<String, Fields.Keys> TARGETS =
      Map.of(
          "streaming_table",
              PlumberTables.keys("streaming table", "mode cdc_config snapshot_cdc_config"),
          "materialized_view",
              PlumberTables.keys(
                  "materialized view", "sql sql_path refresh_schedule refresh_policy"),
          "sink", PlumberSinks.KEYS);

  private final List<PlumberAction> actions = new ArrayList<>();
  private final Map<List<String>, Location> declared = new HashMap<>();
  private final PlumberContext context;
  private final PlumberTemplates templates;
  private final PlumberPresets presets;
  private final Problems problems;

  PlumberProject(PlumberContext context) {
    this.context = context;
    this.problems = context.problems();
    this.templates = new PlumberTemplates(context.files(), problems);
    this.presets = new PlumberPresets(context.files(), problems);
  }

  Yaml translate(Fields project, LoadRequest request) {
    Optional<String> chosen = request.selection().pipeline();
    context.ignore(project, IDLE);
    for (Yaml flowgroup : PlumberFlowgroups.of(project, context.files(), problems)) {
      Fields.of(withoutStrayKeys(flowgroup), FLOWGROUP, problems).ifPresent(this::addActions);
    }
    boolean isWhole = problems.count() == 0;
    Set<String> pipelines =
        actions.stream()
            .map(PlumberAction::pipeline)
            .collect(Collectors.toCollection(TreeSet::new));
    if (isWhole && actions.isEmpty()) {
      problems.invalid(
          project.location(),
          "the project has no actions",
          "Put a flowgroup under pipelines/, and check 'include'.");
    } else if (isWhole && chosen.isPresent() && !pipelines.contains(chosen.get())) {
      problems.invalid(
          project.location(),
          "the project has no pipeline '%s'".formatted(chosen.get()),
          Problems.didYouMean(chosen.get(), pipelines).strip());
    }
    // Each environment has its own tables, and so its own checkpoints.
    String suffix = "." + context.substitutions().environment();
    Optional<Yaml.Text> name = project.requiredText("name", "Name the project.");
    context.python().place(name.map(Yaml.Text::text).orElse("") + suffix);
    MappingBuilder pipeline =
        new MappingBuilder(project.location())
            .put("name", name.map(own -> own.withText(own.text() + suffix)))
            .putTexts("select", chosen.map(PlumberAction::tagOf).stream().toList());
    if (!request.secretSources().sparkSettings().containsKey(ANSI)
        && System.getProperty(ANSI) == null) {
      // Projects count on a bad cast or index giving NULL, as it does in the pipelines that they
      // were written for.
      pipeline.put(
          "configuration", new MappingBuilder(project.location()).put(ANSI, "false").build());
    }
    if (isWhole) { // Otherwise each reader of a broken action's view would be reported too.
      List<Yaml> nodes = new ArrayList<>(nodes());
      List<Yaml> tests = new ArrayList<>();
      ofType("test").forEach(action -> new PlumberTests(action, context).addTo(tests, nodes));
      pipeline.put("nodes", new Yaml.Sequence(nodes, project.location())).put("tests", tests);
      context.substitutions().checkArgumentsAreMentioned(project.location());
    }
    context.ignored().giveNotice(problems);
    return pipeline.build();
  }

  /** Plumber passes over them, so projects have some. */
  private Yaml withoutStrayKeys(Yaml flowgroup) {
    if (!(flowgroup instanceof Yaml.Mapping keys)) {
      return flowgroup;
    }
    Set<String> stray = new HashSet<>();
    for (Yaml.Entry entry : keys.entries()) {
      if (!FLOWGROUP.known().contains(entry.key())) {
        stray.add(entry.key());
        problems.notice(
            entry.location(),
            "'%s' is not a key of a flowgroup, and has no effect. %s"
                .formatted(entry.key(), Problems.didYouMean(entry.key(), FLOWGROUP.known()))
                .strip());
      }
    }
    return keys.without(stray);
  }

  private void addActions(Fields flowgroup) {
    context.ignore(flowgroup, List.of("job_name"));
    Optional<Yaml.Text> pipeline = nameIn(flowgroup, "pipeline");
    Optional<Yaml.Text> name = nameIn(flowgroup, "flowgroup");
    if (pipeline.isEmpty()
        || name.isEmpty()
        || !isNew(name.get(), "flowgroup", List.of(pipeline.get().text()))) {
      return;
    }
    PlumberTemplates.Rendered template =
        flowgroup
            .text("use_template")
            .map(used -> templates.render(used, flowgroup.entries("template_parameters")))
            .orElse(PlumberTemplates.Rendered.NOTHING);
    List<Yaml> defaults =
        Stream.of(template.presets(), flowgroup.texts("presets"))
            .map(names -> presets.defaultsOf(names, flowgroup.location()))
            .toList();
    List<Yaml.Text> metadata =
        Stream.concat(
                defaults.stream().map(preset -> preset.at("operational_metadata")),
                Stream.of(flowgroup.get("operational_metadata")))
            .flatMap(names -> PlumberMetadata.namesIn(names, problems).stream())
            .toList();
    PlumberAction.Flowgroup owner =
        new PlumberAction.Flowgroup(pipeline.get().text(), name.get().text(), metadata);
    for (Yaml written :
        Stream.concat(flowgroup.items("actions").stream(), template.actions().stream()).toList()) {
      addAction(
          owner,
          PlumberPresets.apply(defaults.get(1), PlumberPresets.apply(defaults.get(0), written)));
    }
  }

  private void addAction(PlumberAction.Flowgroup owner, Yaml written) {
    problems.budget().spendOn(written);
    List<Notice> lacking = new ArrayList<>();
    Yaml plain = withoutProse(written);
    // As in Plumber, a test needs its tokens only when it runs.
    if (plain.wordAt("type").equals("test")) {
      context.substitutions().firstMissing(plain).ifPresent(lacking::add);
    }
    Yaml expanded = lacking.isEmpty() ? context.substitutions().apply(plain, lacking::add) : plain;
    Fields keys = Fields.of(expanded, PlumberAction.KEYS, problems).orElse(null);
    if (keys == null) {
      return;
    }
    keys.required("type", "It takes load, transform, write or test.");
    Optional<String> type = keys.choice("type", List.of("load", "transform", "write", "test"));
    Optional<Yaml.Text> name = keys.requiredText("name", "Name it.");
    if (type.isPresent()
        && name.isPresent()
        && isNew(name.get(), "action", List.of(owner.pipeline(), owner.name()))) {
      PlumberAction action =
          new PlumberAction(
              owner, name.get(), type.get(), keys, written.textAt("write_target", "batch_handler"));
      lacking.forEach(action::refuse);
      actions.add(action);
      LoadBudget.require(Limit.NODES, actions.size(), action.location());
    }
  }

  /** Leaves out prose and Python, which may have braces that are no tokens. */
  private static Yaml withoutProse(Yaml action) {
    if (!(action instanceof Yaml.Mapping keys)) {
      return action;
    }
    Yaml.Mapping plain = keys.without(Set.of("description"));
    return keys.get("write_target").orElse(null) instanceof Yaml.Mapping target
        ? plain.with("write_target", target.without(Set.of("description", "batch_handler")))
        : plain;
  }

  private Optional<Yaml.Text> nameIn(Fields flowgroup, String key) {
    String what = "'%s'".formatted(key);
    Consumer<Notice> onSecret = secret -> SecretUses.refuse(secret.location(), what, problems);
    return flowgroup
        .required(key, "Name it.")
        .map(written -> context.substitutions().apply(written, onSecret))
        .flatMap(value -> SecretUses.name(value, what, value.location(), problems));
  }

  private boolean isNew(Yaml.Text name, String kind, List<String> within) {
    Location first =
        declared.putIfAbsent(
            Stream.concat(within.stream(), Stream.of(name.text())).toList(), name.location());
    if (first != null) {
      problems.invalid(
          name.location(),
          "'%s' already has the %s '%s' (%s)"
              .formatted(within.get(within.size() - 1), kind, name.text(), first),
          "Give each its own name.");
    }
    return first == null;
  }

  /** Every name is declared before any is looked up, since actions come in any order. */
  private List<Yaml> nodes() {
    PlumberViews views = new PlumberViews(context);
    Stream.concat(ofType("load"), ofType("transform")).forEach(views::declare);
    PlumberTables tables = new PlumberTables(views.names(), context);
    List<PlumberSinks> sinks = new ArrayList<>();
    for (PlumberAction action : ofType("write").toList()) {
      Optional<Yaml> given = action.keys().required("write_target", "Say what it writes.");
      Map.Entry<String, Fields> target =
          given.flatMap(keys -> context.typed(keys, "a write_target", TARGETS)).orElse(null);
      if (target != null && target.getKey().equals("sink")) {
        sinks.add(new PlumberSinks(action, target.getValue(), tables.flowNames(action), context));
      } else if (target != null) {
        tables.add(action, target.getKey(), target.getValue());
      }
    }
    tables.declare();
    List<PlumberNode> nodes = new ArrayList<>(views.nodes());
    nodes.addAll(tables.nodes());
    sinks.forEach(sink -> nodes.addAll(sink.nodes()));
    nodes.forEach(context.datasets()::addDependencies);
    return nodes.stream().map(PlumberNode::build).toList();
  }

  private Stream<PlumberAction> ofType(String type) {
    return actions.stream().filter(action -> action.type().equals(type));
  }
}
