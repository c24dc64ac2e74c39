package io.sluice.spec;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Which nodes must finish before which. */
public final class Graph {
  private final Map<String, List<String>> upstream = new LinkedHashMap<>();
  private final Set<String> order = new LinkedHashSet<>();
  private final List<List<String>> cycles = new ArrayList<>();

  /** Takes each node's direct dependencies. The map's order breaks ties in {@link #order()}. */
  public Graph(Map<String, ? extends Set<String>> dependencies) {
    dependencies.forEach((node, needed) -> upstream.put(node, List.copyOf(needed)));
    upstream.keySet().forEach(node -> visit(node, new ArrayList<>()));
  }

  public List<String> upstreamOf(String node) {
    return upstream.getOrDefault(node, List.of());
  }

  /** Every node, after all that it depends on. */
  public List<String> order() {
    return List.copyOf(order);
  }

  /** All that these nodes need, directly or not. */
  public Set<String> above(Set<String> nodes) {
    Set<String> found = new HashSet<>();
    Deque<String> open = new ArrayDeque<>(nodes);
    while (!open.isEmpty()) {
      upstreamOf(open.pop()).stream().filter(found::add).forEach(open::push);
    }
    return found;
  }

  /** All that needs one of these nodes, directly or not. */
  public Set<String> below(Set<String> nodes) {
    Set<String> found = new HashSet<>();
    for (String node : order) {
      if (upstreamOf(node).stream()
          .anyMatch(needed -> nodes.contains(needed) || found.contains(needed))) {
        found.add(node);
      }
    }
    return found;
  }

  /** Each cycle as a path that ends where it starts; every node on it needs the next. */
  public List<List<String>> cycles() {
    return List.copyOf(cycles);
  }

  private void visit(String node, List<String> path) {
    if (order.contains(node)) {
      return;
    }
    int earlier = path.indexOf(node);
    path.add(node);
    if (earlier >= 0) {
      cycles.add(List.copyOf(path.subList(earlier, path.size())));
    } else {
      upstreamOf(node).forEach(needed -> visit(needed, path));
      order.add(node);
    }
    path.remove(path.size() - 1);
  }
}
