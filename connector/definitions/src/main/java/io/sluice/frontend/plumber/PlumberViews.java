package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Limit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Makes the nodes of the loads and transforms. Each is made when it is first read, since that tells
 * whether it streams.
 */
final class PlumberViews {

  private final Map<String, PlumberAction> declared = new LinkedHashMap<>();
  private final Map<PlumberAction, List<PlumberNode>> made = new HashMap<>();
  private final Set<PlumberAction> making = new HashSet<>();
  private final PlumberContext context;

  PlumberViews(PlumberContext context) {
    this.context = context;
  }

  void declare(PlumberAction action) {
    Yaml.Text target =
        action.keys().requiredText("target", "Name the view that it gives.").orElse(null);
    if (target == null) {
      return;
    }
    PlumberAction first =
        declared.putIfAbsent(action.qualified(PlumberDatasets.keyOf(target.text())), action);
    if (first != null) {
      context.invalid(
          target.location(),
          "action '%s' (%s) already gives the view '%s' in pipeline '%s'"
              .formatted(first.name(), first.location(), target.text(), action.pipeline()),
          "Give each its own target.");
      return;
    }
    Supplier<PlumberDatasets.Named> view =
        () -> new PlumberDatasets.Named(nameOf(action), true, kindOf(action));
    context.datasets().addLocal(action.pipeline(), target.text(), view);
  }

  /** Those of their nodes, in lower case. */
  Set<String> names() {
    return declared.keySet().stream()
        .map(name -> name.toLowerCase(Locale.ROOT))
        .collect(Collectors.toCollection(HashSet::new));
  }

  List<PlumberNode> nodes() {
    return declared.values().stream().flatMap(action -> nodesOf(action).stream()).toList();
  }

  private static String nameOf(PlumberAction action) {
    return action.qualified(action.keys().text("target").orElseThrow().text());
  }

  private PlumberDatasets.Kind kindOf(PlumberAction action) {
    if (action.keys().string("transform_type").orElse("").equalsIgnoreCase("temp_table")) {
      return PlumberDatasets.Kind.STORED;
    }
    // In a cycle, which the graph reports, no further error is of use.
    return making.contains(action) || nodesOf(action).get(0).isStream()
        ? PlumberDatasets.Kind.STREAMING_VIEW
        : PlumberDatasets.Kind.BATCH_VIEW;
  }

  /** The view's own node comes first. */
  private List<PlumberNode> nodesOf(PlumberAction action) {
    List<PlumberNode> nodes = made.get(action);
    if (nodes == null) {
      PlumberNode view = new PlumberNode(action, nameOf(action));
      nodes = new ArrayList<>(List.of(view));
      making.add(action);
      LoadBudget.require(Limit.CHAIN, making.size() - 1, action.location());
      if (action.type().equals("load")) {
        new PlumberLoads(view, context).fill();
      } else {
        nodes.addAll(new PlumberTransforms(view, context).fill());
      }
      making.remove(action);
      made.put(action, nodes);
    }
    return nodes;
  }
}
