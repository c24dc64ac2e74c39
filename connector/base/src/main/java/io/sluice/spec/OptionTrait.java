package io.sluice.spec;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * What the code that sorts a write's options needs to know of one. An option without traits is not
 * stored, copied into a fixture or accepted by a view.
 */
public enum OptionTrait {
  /** One scan, transaction and checkpoint serve all sinks, so an entry of sinks cannot set it. */
  WHOLE_WRITE,
  /** It says how a run writes, and not what the sink is, so a replay of rejects leaves it out. */
  PER_RUN,
  /** A table may store it, and it says what a write may do with its rows. */
  STORED_FOR_ROWS,
  /** A table may store it, and it binds a DELETE too. */
  STORED_FOR_TABLE,
  /** A virtual view accepts it. Any write replaces that view, and a reset leaves it alone. */
  VIRTUAL_VIEW,
  /** A stored view accepts it. */
  STORED_VIEW,
  /** A folder beside the target, which a pipeline resolves as it does the target's path. */
  FOLDER,
  /** A fixture's scratch sink gets it. It must name no path, server or class. */
  FIXTURE,
  /** The same, if the sink is a table or a folder. */
  FIXTURE_TARGET,
  /** A node's quarantine sink that joins the first sink has that sink's value. */
  QUARANTINE_INHERITS,
  /** Delta honours it, or jobs carry it over from a read, so it does not make a write Sluice's. */
  DELTAS_OWN,
  /** It needs Sluice to write the files, so a topic and a custom writer refuse it. */
  OWN_WRITER,
  /** Plain files refuse it too. */
  DELTA_ONLY(OWN_WRITER),
  /** It says which rows of a shared table are the write's. */
  OWNER(OWN_WRITER, FIXTURE_TARGET),
  /** It describes a CDC merge. */
  CDC(OWN_WRITER, FIXTURE_TARGET),
  /** It also implies {@code mode=merge}. */
  IMPLIES_MERGE(CDC),
  /** It states expectations. */
  RULE(WHOLE_WRITE, PER_RUN, STORED_FOR_ROWS, VIRTUAL_VIEW, FIXTURE);

  @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
  private final List<OptionTrait> implied;

  OptionTrait(OptionTrait... implied) {
    this.implied = List.of(implied);
  }

  /** The write's options that have it. */
  public List<Option<?>> options() {
    return Objects.requireNonNull(Index.OPTIONS.get(this));
  }

  /** Whether a given key is that of such an option. */
  public boolean covers(String key) {
    return options().stream().anyMatch(option -> option.match(key).isPresent());
  }

  boolean implies(OptionTrait other) {
    return this == other || implied.stream().anyMatch(own -> own.implies(other));
  }

  /** Apart, because the options are declared with these constants. */
  private static final class Index {
    static final Map<OptionTrait, List<Option<?>>> OPTIONS = new EnumMap<>(OptionTrait.class);

    static {
      for (OptionTrait trait : values()) {
        OPTIONS.put(trait, SinkOptions.ALL.stream().filter(option -> option.has(trait)).toList());
      }
    }
  }
}
