package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.error.Location;
import io.sluice.frontend.dlt.DltDataset.Kind;
import io.sluice.pipeline.DatasetNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The datasets of a SQL pipeline with their flows, and what a name in a statement means. */
final class DltCatalog {
  private final Map<String, DltDataset> hidden = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<List<String>, DltDataset> published = new HashMap<>();
  private final Map<DltDataset, List<DltFlow>> flows = new LinkedHashMap<>();
  private final Map<String, Location> nodeNames = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final DltDeclared declarations;
  private final DatasetNames.Qualifiers defaults;
  private final Problems problems;

  DltCatalog(DltDeclared declarations, DatasetNames.Qualifiers defaults, Problems problems) {
    this.declarations = declarations;
    this.defaults = defaults;
    this.problems = problems;
    declarations.datasets().forEach(this::add);
    Set<DltDataset> fed = new HashSet<>();
    for (DltFlow flow : declarations.flows()) {
      try {
        Optional<DltDataset> target =
            declarations.ownerOf(flow).or(() -> own(flow.target(), flow.scope(), flow.location()));
        target.ifPresent(fed::add);
        target.filter(flows::containsKey).ifPresent(dataset -> add(flow, dataset));
      } catch (SqlMistake mistake) {
        mistake.reportTo(problems);
      }
    }
    for (DltDataset dataset : flows.keySet()) {
      if (!fed.contains(dataset)
          && dataset.kind() != Kind.SINK
          && !declarations.mayHaveLost(dataset.name())) {
        problems.invalid(
            dataset.location(),
            dataset + " has no query, and no flow writes to it",
            "Add AS SELECT ..., or a CREATE FLOW or APPLY CHANGES into it.");
      }
    }
  }

  /** In the order of their statements. */
  Map<DltDataset, List<DltFlow>> flows() {
    return flows;
  }

  DltDeclared declared() {
    return declarations;
  }

  List<DltFlow> flowsInto(DltDataset target) {
    return flows.getOrDefault(target, List.of());
  }

  static String nodeName(DltFlow flow, DltDataset target) {
    return flow.name().orElse(target.nodeName());
  }

  boolean isNodeName(List<String> name) {
    return name.size() == 1 && nodeNames.containsKey(name.get(0));
  }

  /** Empty for a table from outside. A {@code LIVE} name must be the pipeline's. */
  Optional<DltDataset> find(List<String> written, DltScope scope, Location location) {
    return DltScope.isLive(written) ? own(written, scope, location) : lookUp(written, scope);
  }

  /** Empty only if the statement that defines it may have been refused. */
  private Optional<DltDataset> own(List<String> written, DltScope scope, Location location) {
    List<String> name = DltScope.withoutLive(written);
    Optional<DltDataset> found =
        lookUp(name, scope)
            .or(() -> DltScope.isLive(written) ? lookUp(name, DltScope.START) : Optional.empty());
    if (found.isEmpty() && !declarations.mayHaveLost(name)) {
      String missing = String.join(".", scope.qualified(name));
      throw new SqlMistake(
          location,
          "the pipeline has no table or view named '%s'".formatted(missing),
          Problems.didYouMean(missing, flows.keySet().stream().map(DltDataset::nodeName).toList())
              + "Create it in one of the pipeline's files.");
    }
    return found;
  }

  private Optional<DltDataset> lookUp(List<String> name, DltScope scope) {
    return Optional.ofNullable(name.size() == 1 ? hidden.get(name.get(0)) : null)
        .or(() -> Optional.ofNullable(published.get(keyOf(scope.qualified(name)))));
  }

  /** Where no schema is chosen, Spark's is named default. */
  private List<String> keyOf(List<String> name) {
    List<String> folders = defaults.foldersOf(name);
    return folders.size() == 2 && folders.get(0).equals("default")
        ? folders.subList(1, 2)
        : folders;
  }

  private void add(DltDataset dataset) {
    DltDataset earlier =
        dataset.isPrivate()
            ? hidden.putIfAbsent(dataset.nodeName(), dataset)
            : published.putIfAbsent(keyOf(dataset.name()), dataset);
    if (earlier == null) {
      flows.put(dataset, new ArrayList<>());
    } else {
      problems.invalid(
          dataset.location(),
          "%s already defines %s".formatted(earlier.location(), earlier),
          "Define it once. To add rows to a streaming table, write CREATE FLOW.");
    }
  }

  private void add(DltFlow flow, DltDataset target) {
    boolean feedsSink = target.kind() == Kind.SINK && flow.changes().isEmpty();
    if (target.kind() != Kind.STREAMING_TABLE
        && !feedsSink
        && declarations.ownerOf(flow).isEmpty()) {
      throw new SqlMistake(
          flow.location(), "a flow cannot write to " + target, "Make it a STREAMING TABLE.");
    }
    List<DltFlow> others = Objects.requireNonNull(flows.get(target));
    others.stream().findFirst().ifPresent(first -> checkAgreement(first, flow, target));
    Location earlier = nodeNames.putIfAbsent(nodeName(flow, target), flow.location());
    if (earlier != null) {
      throw new SqlMistake(
          flow.location(),
          "%s already has a flow or dataset named '%s'".formatted(earlier, nodeName(flow, target)),
          "Give each its own name; a flow gets one from CREATE FLOW name AS.");
    }
    List<String> declared =
        target.declaration().columns().list().stream()
            .map(column -> column.name().toUpperCase(Locale.ROOT))
            .toList();
    if (flow.changes().filter(DltChanges.Merge::keepsHistory).isPresent()
        && !declared.isEmpty()
        && !declared.containsAll(DltChanges.INTERVAL)) {
      throw new SqlMistake(
          target.location(),
          target + " is stored as SCD TYPE 2, but its columns lack __START_AT or __END_AT",
          "Declare both, with the type of the sequence.");
    }
    others.add(flow);
  }

  private static void checkAgreement(DltFlow first, DltFlow flow, DltDataset target) {
    if (first.takesSnapshots() || flow.takesSnapshots()) {
      throw new SqlMistake(
          flow.location(),
          "a snapshot is all of %s, which has another flow at %s"
              .formatted(target, first.location()),
          "Give each its own table, or join the snapshots in a view.");
    }
    if (first.changes().isPresent() != flow.changes().isPresent()) {
      throw new SqlMistake(
          flow.location(),
          "%s gets both appended rows and changes; its other flow is at %s"
              .formatted(target, first.location()),
          "Create the target of AUTO CDC without a query, and send it only changes.");
    }
    if (flow.changes().isPresent()
        && !flow.changes().get().agreesWith(first.changes().orElseThrow())) {
      throw new SqlMistake(
          flow.location(),
          "the flow at %s gives %s other KEYS or another SCD type"
              .formatted(first.location(), target),
          "Let all its flows agree on both.");
    }
  }
}
