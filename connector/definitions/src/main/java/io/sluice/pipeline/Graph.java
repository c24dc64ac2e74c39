package io.sluice.pipeline;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Which nodes must finish before which. */
public final class Graph {
  private static final int MOST_CYCLES = 100;

  private final Map<String, List<String>> upstream = new LinkedHashMap<>();
  private final Set<String> order = new LinkedHashSet<>();
  private final List<List<String>> cycles = new ArrayList<>();

  /** Takes each node's direct dependencies. The map's order breaks ties in {@link #order()}. */
  public Graph(Map<String, ? extends Set<String>> dependencies) {
    dependencies.forEach((node, needed) -> upstream.put(node, List.copyOf(needed)));
    upstream.keySet().forEach(this::visit);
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

  /**
   * The first cycles, each as a path that ends where it starts; every node on it needs the next.
   */
  public List<List<String>> cycles() {
    return List.copyOf(cycles);
  }

  /** Without recursion, since a chain may be as long as the pipeline. */
  private void visit(String start) {
    List<String> path = new ArrayList<>();
    Set<String> onPath = new HashSet<>();
    Deque<Iterator<String>> open = new ArrayDeque<>(List.of(List.of(start).iterator()));
    while (open.element().hasNext() || !path.isEmpty()) {
      if (!open.element().hasNext()) {
        open.pop();
        String finished = path.remove(path.size() - 1);
        onPath.remove(finished);
        order.add(finished);
        continue;
      }
      String node = open.element().next();
      if (!order.contains(node) && onPath.add(node)) {
        path.add(node);
        open.push(upstreamOf(node).iterator());
      } else if (!order.contains(node) && cycles.size() < MOST_CYCLES) {
        cycles.add(Stream.concat(path.stream().skip(path.indexOf(node)), Stream.of(node)).toList());
      }
    }
  }
}
