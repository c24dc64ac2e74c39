package io.sluice.definition.expand;

import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.python.Python;
import io.sluice.expr.python.PythonParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Works out one formula of a definition: Python's syntax, over the definition's own values. */
final class Formula {
  private static final Set<String> OPTIONAL_KEYS =
      Set.of("comment", "primary_keys", "tags", "time_column");

  private final Resolver resolver;
  private final VariableScope scope;
  private final Location location;
  private final Problems problems;
  private final FormulaValues values;

  /** A value that the formula needs was refused, and that has been reported. */
  private static final class AlreadyReported extends RuntimeException {}

  Formula(Resolver resolver, VariableScope scope, Location location, Problems problems) {
    this.resolver = resolver;
    this.scope = scope;
    this.location = location;
    this.problems = problems;
    this.values = new FormulaValues(location, this::resolved);
  }

  Yaml evaluate(String formula) {
    try {
      return value(PythonParser.parse(formula));
    } catch (Python.Refusal refusal) {
      return problems.refuse(
          location,
          "cannot work out ${{ %s }}: %s".formatted(formula.strip(), refusal.reason()),
          "A formula takes vars, pipeline and pipeline_node, with conditionals, indexing,"
              + " comparisons, arithmetic and string methods.");
    } catch (AlreadyReported reported) {
      return new Yaml.Refused(location);
    }
  }

  private Yaml value(Python expression) {
    LoadBudget budget = problems.budget();
    Yaml value = budget.within(location, () -> compute(expression));
    budget.spend(1, location);
    if (value instanceof Yaml.Text text) {
      budget.spendOnPart("", text.text(), location);
    } else if (value instanceof Yaml.Sequence list) {
      budget.spend(list.items().size(), location);
    }
    return checked(value);
  }

  private Yaml compute(Python expression) {
    if (expression instanceof Python.Text text) {
      return values.string(text.value());
    } else if (expression instanceof Python.Numeral number) {
      return values.number(number);
    } else if (expression instanceof Python.Name name) {
      return constant(name.name());
    } else if (expression instanceof Python.Items list) {
      return new Yaml.Sequence(all(list.items()), location);
    } else if (expression instanceof Python.Dictionary dictionary) {
      return dictionary(dictionary);
    } else if (expression instanceof Python.Attribute attribute) {
      return member(attribute.owner(), values.string(attribute.name()));
    } else if (expression instanceof Python.Index index) {
      return member(index.owner(), value(index.index()));
    } else if (expression instanceof Python.Slice slice) {
      return values.slice(value(slice.owner()), value(slice.from()), value(slice.to()));
    } else if (expression instanceof Python.Conditional choice) {
      return value(values.isTrue(value(choice.condition())) ? choice.then() : choice.otherwise());
    } else if (expression instanceof Python.Unary unary) {
      return values.unary(unary.operator(), value(unary.operand()));
    } else if (expression instanceof Python.Binary binary) {
      return binary(binary);
    }
    return call((Python.Call) expression);
  }

  private Yaml constant(String name) {
    return switch (name) {
      case "True", "true" -> values.flag(true);
      case "False", "false" -> values.flag(false);
      case "None" -> new Yaml.Null(location);
      case "pipeline", "pipeline_node" ->
          throw new Python.Refusal(
              "'%s' can only be used inside one, and with a key such as .name", name);
      default -> throw new Python.Refusal("'%s' is unknown; a variable is vars.%s", name, name);
    };
  }

  private Yaml dictionary(Python.Dictionary dictionary) {
    List<Yaml.Entry> entries = new ArrayList<>();
    for (int index = 0; index < dictionary.keys().size(); index++) {
      // Keys are expanded later, like those that are written.
      String key = values.text(value(dictionary.keys().get(index))).replace("${", "$${");
      entries.add(new Yaml.Entry(key, location, value(dictionary.values().get(index))));
    }
    return new Yaml.Mapping(entries, location);
  }

  private Yaml member(Python owner, Yaml key) {
    if (isVariables(owner)) {
      String name = values.text(key);
      return scope.variables().get(name) instanceof Yaml.Null none
          ? resolver.variables().find(name, location, scope).orElse(none)
          : resolver.variables().valueOf(name, location, scope);
    }
    VariableScope.Owner object =
        owner instanceof Python.Name name ? scope.owners().get(name.name()) : null;
    if (object == null) {
      return values.item(value(owner), key);
    }
    String name = values.text(key);
    String label = ((Python.Name) owner).name();
    Optional<Yaml> written = object.keys().get(name);
    if (written.isPresent()) {
      VariableScope inside = object.scope().inside(label, object.keys());
      return resolver.variables().resolveNamed(label + "." + name, written.get(), inside);
    }
    if (!OPTIONAL_KEYS.contains(name)) {
      throw new Python.Refusal("%s has no '%s'", label, name);
    }
    return new Yaml.Null(location);
  }

  private Yaml binary(Python.Binary binary) {
    Yaml left = value(binary.left());
    return switch (binary.operator()) {
      case "and" -> values.isTrue(left) ? value(binary.right()) : left;
      case "or" -> values.isTrue(left) ? left : value(binary.right());
      default -> values.binary(binary.operator(), left, value(binary.right()));
    };
  }

  private Yaml call(Python.Call call) {
    if (!call.named().isEmpty()) {
      throw new Python.Refusal("named arguments are not supported");
    }
    List<Yaml> arguments = all(call.arguments());
    FormulaFunctions functions = new FormulaFunctions(values, arguments);
    if (call.function() instanceof Python.Name function) {
      return functions.function(function.name());
    }
    if (!(call.function() instanceof Python.Attribute method)) {
      throw new Python.Refusal("only a function or a method can be called");
    }
    if (isVariables(method.owner()) && method.name().equals("get") && arguments.size() == 2) {
      return resolver
          .variables()
          .find(values.text(arguments.get(0)), location, scope)
          .orElse(arguments.get(1));
    }
    return functions.method(value(method.owner()), method.name());
  }

  private List<Yaml> all(List<Python> expressions) {
    return expressions.stream().map(this::value).toList();
  }

  private Yaml resolved(Yaml written) {
    return checked(resolver.resolve(written, scope));
  }

  private static Yaml checked(Yaml value) {
    if (value instanceof Yaml.Refused) {
      throw new AlreadyReported();
    }
    return value;
  }

  private static boolean isVariables(Python expression) {
    return expression instanceof Python.Name name && name.name().matches("vars?");
  }
}
