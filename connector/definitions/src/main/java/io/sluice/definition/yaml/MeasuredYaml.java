package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.error.Location;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.Parser;

/**
 * Measures a file's YAML while it is parsed, before a tree holds it. An alias counts as all that it
 * stands for, so whatever walks the tree later needs no bounds of its own.
 */
final class MeasuredYaml implements Parser {
  private final Map<String, Size> anchors = new HashMap<>();
  private final Deque<Size> open = new ArrayDeque<>();
  private final Parser parser;
  private final YamlFile file;
  private final LoadBudget budget;
  private long values;
  private int aliases;

  /** Of one value, with all that is in it so far. */
  private static final class Size {
    private long values = 1;
    private long characters;
    private int levels;
  }

  MeasuredYaml(Parser parser, YamlFile file, LoadBudget budget) {
    this.parser = parser;
    this.file = file;
    this.budget = budget;
  }

  @Override
  public boolean checkEvent(Event.ID choice) {
    return parser.checkEvent(choice);
  }

  @Override
  public Event peekEvent() {
    return parser.peekEvent();
  }

  @Override
  public Event getEvent() {
    Event event = parser.getEvent();
    if (event instanceof CollectionEndEvent) {
      addToOuter(open.pop());
    } else if (event instanceof NodeEvent value) {
      measure(value, file.line(event.getStartMark().getLine() + 1));
    }
    return event;
  }

  private void measure(NodeEvent value, Location location) {
    Size size = new Size();
    if (value instanceof AliasEvent) {
      LoadBudget.require(Limit.ALIASES, ++aliases, location);
      size = anchors.getOrDefault(value.getAnchor(), size);
      if (open.contains(size)) {
        size = new Size(); // Its reader refuses an anchor that contains its own alias.
      }
    } else if (value.getAnchor() != null) {
      anchors.put(value.getAnchor(), size);
    }
    if (value instanceof ScalarEvent scalar) {
      size.characters = scalar.getValue().length();
      LoadBudget.require(Limit.TEXT, size.characters, location);
    } else if (value instanceof CollectionStartEvent) {
      size.levels = 1;
    }
    values += size.values;
    LoadBudget.require(Limit.NESTING, open.size() + size.levels, location);
    LoadBudget.require(Limit.FILE_VALUES, values, location);
    budget.spend(size.values, location);
    budget.spendLittle(value instanceof AliasEvent ? size.characters : 0, location);
    if (value instanceof CollectionStartEvent) {
      open.push(size);
    } else {
      addToOuter(size);
    }
  }

  private void addToOuter(Size inner) {
    Size outer = open.peek();
    if (outer != null) {
      outer.values += inner.values;
      outer.characters += inner.characters;
      outer.levels = Math.max(outer.levels, inner.levels + 1);
    }
  }
}
