package io.sluice.provenance;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What made a table's or folder's rows, or those of one writer of a shared table.
 *
 * @param pipeline the owner; empty once it has released them
 * @param file that which defines the node, from the root, if the pipeline has no name of its own
 * @param properties the keys of the table's properties that the owner has set
 * @param nodes how each node fills it; several if they are flows
 */
public record Provenance(
    String pipeline, String file, List<String> properties, Map<String, SinkFingerprint> nodes) {
  /** Of rows that any pipeline may take. */
  public static final Provenance UNOWNED = new Provenance("", "", List.of(), Map.of());

  public Provenance {
    properties = List.copyOf(new TreeSet<>(properties));
    nodes = new TreeMap<>(nodes);
  }

  public Provenance ownedBy(String owner) {
    return new Provenance(owner, "", properties, nodes);
  }

  Provenance definedIn(String route) {
    return new Provenance(pipeline, route, properties, nodes);
  }

  public Provenance with(String node, SinkFingerprint fingerprint) {
    Map<String, SinkFingerprint> all = new TreeMap<>(nodes);
    all.put(node, fingerprint);
    return new Provenance(pipeline, file, properties, all);
  }

  public Provenance keepingOnly(Collection<String> kept) {
    Map<String, SinkFingerprint> rest = new TreeMap<>(nodes);
    rest.keySet().retainAll(kept);
    return new Provenance(pipeline, file, properties, rest);
  }

  public Provenance setting(Collection<String> keys) {
    Set<String> all = new TreeSet<>(properties);
    all.addAll(keys);
    return new Provenance(pipeline, file, List.copyOf(all), nodes);
  }

  public Provenance unsetting(Collection<String> keys) {
    return new Provenance(
        pipeline, file, properties.stream().filter(key -> !keys.contains(key)).toList(), nodes);
  }
}
