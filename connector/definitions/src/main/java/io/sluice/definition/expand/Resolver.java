package io.sluice.definition.expand;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.secret.SecretStore;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlReader;
import io.sluice.error.Location;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds what a written value stands for, one level at a time: the text with its variables in place,
 * or a list or map whose parts are still as written. So a part that nobody asks for needs neither
 * its files nor its variables.
 */
final class Resolver {
  /** Each looks at the disk. */
  private static final int VALUES_OF_AN_INCLUDE = 100;

  private final LoadBudget budget;
  private final Includes includes;
  private final Variables variables;
  private final Interpolation interpolation;
  private final Problems problems;

  Resolver(LoadRequest request, SecretStore secrets, Problems problems) {
    this.problems = problems;
    this.budget = problems.budget();
    this.includes = new Includes(problems);
    this.variables = new Variables(request, this, problems);
    this.interpolation = new Interpolation(this, secrets, problems);
  }

  Includes includes() {
    return includes;
  }

  Variables variables() {
    return variables;
  }

  Yaml resolve(Yaml value, VariableScope scope) {
    budget.spend(1, value.location());
    return budget.within(value.location(), () -> resolveOnce(value, scope));
  }

  /** Empty, with a problem, unless it is a map. */
  Optional<Yaml.Mapping> mapping(Yaml value, String what, VariableScope scope) {
    return problems.mapping(resolve(value, scope), what);
  }

  /** A text that names something, with its variables in place. */
  Optional<String> name(String written, Location location, String what, VariableScope scope) {
    return interpolation.name(written, location, what, scope);
  }

  /** The scope inside an object that may declare {@code variables}. */
  VariableScope enter(Yaml.Mapping object, VariableScope outer) {
    Optional<Yaml> declared = object.get("variables");
    if (declared.isEmpty()) {
      return outer;
    }
    budget.spend(outer.variables().size() / 4, declared.get().location());
    return outer.with(variables.declare(declared.get(), outer));
  }

  private Yaml resolveOnce(Yaml value, VariableScope scope) {
    if (value instanceof Yaml.Text text) {
      return interpolation.expand(text, scope);
    }
    if (value instanceof Yaml.Sequence sequence) {
      budget.spendLittle(sequence.items().size(), value.location());
      return extended(sequence, scope);
    }
    if (value instanceof Yaml.Mapping mapping) {
      budget.spendLittle(mapping.entries().size(), value.location());
      return updated(mapping, scope);
    }
    if (value instanceof Yaml.Overlay overlay) {
      return overlaid(overlay, scope);
    }
    if (value instanceof Yaml.Include include) {
      return switch (include.kind()) {
        case USE -> read(include, scope);
        case EXTEND ->
            problems.refuse(
                value.location(),
                "!extend is not an item of a list",
                "Write '- !extend FILE', or 'key: !use FILE'.");
        case UPDATE ->
            problems.refuse(
                value.location(),
                "!update is not the value of '<<'",
                "Write '<<: !update FILE', or 'key: !use FILE'.");
      };
    }
    return value;
  }

  private Yaml read(Yaml.Include include, VariableScope scope) {
    Location location = include.location();
    budget.spend(VALUES_OF_AN_INCLUDE, location);
    return interpolation
        .name(include.path(), location, "the path of an included file", scope)
        .map(path -> resolve(includes.include(include, path), scope))
        .orElse(new Yaml.Refused(location));
  }

  private Yaml extended(Yaml.Sequence sequence, VariableScope scope) {
    List<Yaml> items = new ArrayList<>();
    for (Yaml item : sequence.items()) {
      if (!(item instanceof Yaml.Include include) || include.kind() != Yaml.Include.Kind.EXTEND) {
        items.add(item);
        continue;
      }
      Yaml more = read(include, scope);
      if (more instanceof Yaml.Sequence list) {
        budget.spend(list.items().size(), item.location());
        items.addAll(list.items());
      } else {
        items.add(wrongFile(more, include, "a list"));
      }
    }
    return new Yaml.Sequence(items, sequence.location());
  }

  /** The keys of an update replace those above it, and those below replace its own. */
  private Yaml updated(Yaml.Mapping mapping, VariableScope outer) {
    if (mapping.entries().stream().noneMatch(YamlReader::isUpdate)) {
      return mapping;
    }
    VariableScope scope = enter(mapping, outer);
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
    for (Yaml.Entry entry : mapping.entries()) {
      if (!YamlReader.isUpdate(entry)) {
        entries.put(entry.key(), entry);
        continue;
      }
      Yaml.Include include = (Yaml.Include) entry.value();
      Yaml update = read(include, scope);
      if (!(update instanceof Yaml.Mapping keys)) {
        return wrongFile(update, include, "a map");
      }
      keys.entries().forEach(each -> entries.put(each.key(), each));
    }
    return new Yaml.Mapping(List.copyOf(entries.values()), mapping.location());
  }

  private Yaml wrongFile(Yaml content, Yaml.Include include, String shape) {
    return content instanceof Yaml.Refused
        ? content
        : problems.refuse(
            include.location(),
            "'%s' does not hold %s".formatted(include.path(), shape),
            "Take a file's value as it is with !use.");
  }

  /** Maps merge key by key, a map changes a list's items, and anything else replaces. */
  private Yaml overlaid(Yaml.Overlay overlay, VariableScope scope) {
    Yaml changed = resolve(overlay.changes(), scope);
    if (!(changed instanceof Yaml.Mapping changes)) {
      return changed;
    }
    Yaml base = resolve(overlay.base(), scope);
    if (base instanceof Yaml.Sequence list) {
      return withChangedItems(list, changes);
    }
    if (!(base instanceof Yaml.Mapping keys)) {
      return base instanceof Yaml.Refused ? base : changes;
    }
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
    keys.entries().forEach(entry -> entries.put(entry.key(), entry));
    for (Yaml.Entry change : changes.entries()) {
      entries.merge(
          change.key(),
          change,
          (old, given) -> given.with(new Yaml.Overlay(old.value(), given.value())));
    }
    return new Yaml.Mapping(List.copyOf(entries.values()), base.location());
  }

  private Yaml withChangedItems(Yaml.Sequence list, Yaml.Mapping changes) {
    List<Yaml> items = new ArrayList<>(list.items());
    for (Yaml.Entry change : changes.entries()) {
      int index = change.key().matches("\\d{1,9}") ? Integer.parseInt(change.key()) : items.size();
      if (index < items.size()) {
        items.set(index, new Yaml.Overlay(items.get(index), change.value()));
      } else {
        problems.invalid(
            change.location(),
            "the list that this changes has no item '%s'".formatted(change.key()),
            "Name one of its %d items by its position from 0, or give a whole list."
                .formatted(items.size()));
      }
    }
    return new Yaml.Sequence(items, list.location());
  }
}
