package io.sluice.frontend.dlt;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.DatasetNames;
import io.sluice.pipeline.SnapshotSource;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The datasets and flows that a pipeline's files declare, in SQL or in Python. */
final class DltDeclared {
  private final List<DltDataset> datasets = new ArrayList<>();
  private final List<DltFlow> flows = new ArrayList<>();
  private final IdentityHashMap<DltFlow, DltDataset> owners = new IdentityHashMap<>();
  private final IdentityHashMap<DltFlow, JsonNode> functions = new IdentityHashMap<>();
  private final IdentityHashMap<DltDataset, List<Yaml.Entry>> settings = new IdentityHashMap<>();
  private final Set<String> wordsOfRefused = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final IdentityHashMap<DltFlow, Extras> extras = new IdentityHashMap<>();
  private final IdentityHashMap<DltDataset, Yaml.Mapping> sinks = new IdentityHashMap<>();
  private final IdentityHashMap<DltDataset, TypeOverride> overrides = new IdentityHashMap<>();
  private Optional<Location> firstHook = Optional.empty();
  private boolean hasRefusedCode;

  /**
   * What only Python can say of a flow.
   *
   * @param awaited the flows that run before it
   * @param updates it sends each change of an aggregate
   */
  record Extras(List<String> awaited, boolean updates, Optional<SnapshotSource> snapshots) {
    static final Extras NONE = new Extras(List.of(), false, Optional.empty());
  }

  static List<String> checked(List<String> name, String what, int mostParts, Location at) {
    if (name.size() > mostParts) {
      throw new SqlMistake(
          at,
          "'%s' has too many parts for %s".formatted(String.join(".", name), what),
          "It may have %d.".formatted(mostParts));
    }
    if (!name.stream().allMatch(DatasetNames::isPart)) {
      throw new SqlMistake(
          at,
          "'%s' cannot be a name here".formatted(String.join(".", name)),
          "Use letters, digits, '_' and '-' in each of its parts.");
    }
    return name;
  }

  /** The name that the dataset is known by. */
  static List<String> nameOf(List<String> written, boolean isHidden, DltScope scope, Location at) {
    if (isHidden && written.size() > 1) {
      throw new SqlMistake(
          at,
          "'%s' is private or temporary, and so has no schema".formatted(String.join(".", written)),
          "Give it a name of one part.");
    }
    return isHidden ? written : scope.qualified(written);
  }

  List<DltDataset> datasets() {
    return datasets;
  }

  List<DltFlow> flows() {
    return flows;
  }

  /** With the flow of its own query, if it has one. */
  void add(DltDataset dataset, Optional<DltFlow> own) {
    datasets.add(dataset);
    own.ifPresent(flows::add);
    own.ifPresent(flow -> owners.put(flow, dataset));
  }

  void add(DltFlow flow) {
    flows.add(flow);
  }

  /** The dataset in whose own statement the flow stands. */
  Optional<DltDataset> ownerOf(DltFlow flow) {
    return Optional.ofNullable(owners.get(flow));
  }

  void setFunction(DltFlow flow, JsonNode declaration) {
    functions.put(flow, declaration);
  }

  /** Python's declaration, if a function computes the flow. */
  Optional<JsonNode> functionOf(DltFlow flow) {
    return Optional.ofNullable(functions.get(flow));
  }

  void setExtras(DltFlow flow, Extras own) {
    extras.put(flow, own);
  }

  Extras extrasOf(DltFlow flow) {
    return extras.getOrDefault(flow, Extras.NONE);
  }

  /** The keys are those of a native sink. */
  void addSink(DltDataset sink, Yaml.Mapping keys) {
    datasets.add(sink);
    sinks.put(sink, keys);
  }

  Optional<Yaml.Mapping> keysOfSink(DltDataset dataset) {
    return Optional.ofNullable(sinks.get(dataset));
  }

  void setOverride(DltDataset dataset, TypeOverride types) {
    overrides.put(dataset, types);
  }

  Optional<TypeOverride> overrideOf(DltDataset dataset) {
    return Optional.ofNullable(overrides.get(dataset));
  }

  void noteHook(Location at) {
    firstHook = firstHook.or(() -> Optional.of(at));
  }

  Optional<Location> firstHook() {
    return firstHook;
  }

  void setSettings(DltDataset dataset, List<Yaml.Entry> own) {
    settings.put(dataset, own);
  }

  /** Those of Spark that all its flows run with. */
  List<Yaml.Entry> settingsOf(DltDataset dataset) {
    return settings.getOrDefault(dataset, List.of());
  }

  /** Of code that may have declared anything. */
  void noteRefused() {
    hasRefusedCode = true;
  }

  void noteRefused(String word) {
    wordsOfRefused.add(word);
  }

  /** Whether something that was refused may define or feed it, so that it is not missed as well. */
  boolean mayHaveLost(List<String> name) {
    return hasRefusedCode || wordsOfRefused.contains(name.get(name.size() - 1));
  }
}
