package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import java.util.List;
import java.util.Optional;

/**
 * A query that feeds a dataset. A dataset's own query is a flow of the same name.
 *
 * @param name empty if it goes by its target's
 * @param target as it was written
 * @param changes present for AUTO CDC and APPLY CHANGES
 */
record DltFlow(
    Optional<String> name,
    List<String> target,
    Location location,
    DltScope scope,
    Optional<Yaml.Text> comment,
    boolean once,
    Yaml.Text query,
    Optional<DltChanges.Merge> changes) {
  /** Stands for the code that is in no dataset's function. */
  static DltFlow outside(Location at) {
    return new DltFlow(
        Optional.empty(),
        List.of(),
        at,
        DltScope.START,
        Optional.empty(),
        false,
        new Yaml.Text("", at),
        Optional.empty());
  }

  boolean takesSnapshots() {
    return changes.filter(DltChanges.Merge::isSnapshot).isPresent();
  }

  DltFlow withQuery(Yaml.Text other) {
    return new DltFlow(name, target, location, scope, comment, once, other, changes);
  }
}
