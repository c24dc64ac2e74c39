package io.sluice.definition.expand;

import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.Yaml.Trait;
import io.sluice.error.Location;
import io.sluice.expr.python.Python;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Python's operators on the values of a definition. A scalar without quotes is a number or a flag
 * if it looks like one, also when it comes from the command line or the environment.
 *
 * @param resolve expands an item of a list or a map
 */
record FormulaValues(Location location, UnaryOperator<Yaml> resolve) {
  private static final Pattern FALSE = Pattern.compile("(?i)false|no|off");
  private static final Pattern TRUE = Pattern.compile("(?i)true|yes|on");
  private static final int MOST_DIGITS = 99;

  Yaml string(String text) {
    return new Yaml.Text(text, location, Trait.STRING, Trait.EXPANDED);
  }

  Yaml number(Python.Numeral written) {
    requireShort(written.digits().length());
    return number(new BigDecimal(written.digits()));
  }

  private static void requireShort(long digits) {
    if (digits > MOST_DIGITS) {
      throw new Python.Refusal("a number has more than %d digits", MOST_DIGITS);
    }
  }

  Yaml number(BigDecimal number) {
    requireShort(Math.max(number.precision(), Math.abs((long) number.scale())));
    return new Yaml.Text(number.toPlainString(), location);
  }

  Yaml flag(boolean flag) {
    return new Yaml.Text(String.valueOf(flag), location);
  }

  /** A secret may be passed on whole, but what is made from it could no longer be hidden. */
  String text(Yaml value) {
    if (!(value instanceof Yaml.Text text)) {
      throw new Python.Refusal("%s is not text or a number", kind(value));
    }
    if (text.is(Trait.SECRET)) {
      throw new Python.Refusal("a secret can be chosen, but not changed or examined");
    }
    return text.text();
  }

  /** The items of a list, or the keys of a map. */
  List<Yaml> items(Yaml value) {
    if (value instanceof Yaml.Mapping mapping) {
      return mapping.entries().stream().map(entry -> string(entry.key())).toList();
    }
    if (value instanceof Yaml.Sequence list) {
      return list.items().stream().map(resolve).toList();
    }
    throw new Python.Refusal("%s is not a list", kind(value));
  }

  BigDecimal numberOf(Yaml value) {
    String text = text(value);
    return asNumber(value).orElseThrow(() -> new Python.Refusal("'%s' is not a number", text));
  }

  boolean isTrue(Yaml value) {
    if (value instanceof Yaml.Text) {
      String text = text(value);
      return asFlag(value)
          .or(() -> asNumber(value).map(number -> number.signum() != 0))
          .orElse(!text.isEmpty());
    }
    return !(value instanceof Yaml.Null) && size(value) > 0;
  }

  int size(Yaml value) {
    if (value instanceof Yaml.Sequence list) {
      return list.items().size();
    }
    return value instanceof Yaml.Mapping map ? map.entries().size() : text(value).length();
  }

  Optional<Yaml> entry(Yaml.Mapping mapping, Yaml key) {
    String name = text(key);
    return mapping.entries().stream()
        .filter(entry -> entry.key().equals(name))
        .findFirst()
        .map(entry -> resolve.apply(entry.value()));
  }

  Yaml item(Yaml owner, Yaml key) {
    if (owner instanceof Yaml.Mapping mapping) {
      return entry(mapping, key)
          .orElseThrow(
              () ->
                  new Python.Refusal(
                      "the map has no '%s', only %s",
                      text(key), mapping.entries().stream().map(Yaml.Entry::key).toList()));
    }
    int size = size(owner);
    int index = position(key, size);
    if (index < 0 || index >= size) {
      throw new Python.Refusal("there is no item %s among %d", text(key), size);
    }
    return owner instanceof Yaml.Sequence list
        ? resolve.apply(list.items().get(index))
        : string(text(owner).substring(index, index + 1));
  }

  Yaml slice(Yaml owner, Yaml from, Yaml to) {
    int size = size(owner);
    int start = from instanceof Yaml.Null ? 0 : Math.max(0, Math.min(size, position(from, size)));
    int end = to instanceof Yaml.Null ? size : Math.max(start, Math.min(size, position(to, size)));
    return owner instanceof Yaml.Sequence list
        ? new Yaml.Sequence(list.items().subList(start, end), location)
        : string(text(owner).substring(start, end));
  }

  Yaml unary(String operator, Yaml operand) {
    return switch (operator) {
      case "not" -> flag(!isTrue(operand));
      case "-" -> number(numberOf(operand).negate());
      case "+" -> number(numberOf(operand));
      default -> throw new Python.Refusal("'%s' is not supported; write 'not'", operator);
    };
  }

  Yaml binary(String operator, Yaml left, Yaml right) {
    return switch (operator) {
      case "==", "is" -> flag(areEqual(left, right, 0));
      case "!=", "is not" -> flag(!areEqual(left, right, 0));
      case "in" -> flag(contains(right, left));
      case "not in" -> flag(!contains(right, left));
      case "<" -> flag(compare(left, right) < 0);
      case "<=" -> flag(compare(left, right) <= 0);
      case ">" -> flag(compare(left, right) > 0);
      case ">=" -> flag(compare(left, right) >= 0);
      case "+" -> add(left, right);
      default -> number(arithmetic(operator, numberOf(left), numberOf(right)));
    };
  }

  int compare(Yaml left, Yaml right) {
    return asNumber(left).isPresent() || asNumber(right).isPresent()
        ? numberOf(left).compareTo(numberOf(right))
        : text(left).compareTo(text(right));
  }

  private Yaml add(Yaml left, Yaml right) {
    if (left instanceof Yaml.Sequence first && right instanceof Yaml.Sequence second) {

      return new Yaml.Sequence(
          Stream.concat(first.items().stream(), second.items().stream()).toList(), location);
    }
    return asNumber(left).isPresent() && asNumber(right).isPresent()
        ? number(numberOf(left).add(numberOf(right)))
        : string(text(left) + text(right));
  }

  private static BigDecimal arithmetic(String operator, BigDecimal left, BigDecimal right) {
    try {
      return switch (operator) {
        case "-" -> left.subtract(right);
        case "*" -> left.multiply(right);
        case "/" -> fraction(left.divide(right, MathContext.DECIMAL64));
        case "//" -> left.divide(right, 0, RoundingMode.FLOOR);
        case "%" -> left.subtract(left.divide(right, 0, RoundingMode.FLOOR).multiply(right));
        case "**" -> left.pow(right.intValueExact(), MathContext.DECIMAL128);
        default -> throw new Python.Refusal("'%s' is not supported; write 'and' or 'or'", operator);
      };
    } catch (ArithmeticException undefined) {
      throw new Python.Refusal("%s %s %s has no exact value", left, operator, right);
    }
  }

  /** As Python shows a float: 4 / 2 is 2.0. */
  static BigDecimal fraction(BigDecimal number) {
    return number.scale() > 0 ? number : number.setScale(1, RoundingMode.UNNECESSARY);
  }

  private boolean contains(Yaml whole, Yaml part) {
    return whole instanceof Yaml.Text
        ? text(whole).contains(text(part))
        : items(whole).stream().anyMatch(item -> areEqual(item, part, 0));
  }

  private boolean areEqual(Yaml left, Yaml right, int level) {
    if (left instanceof Yaml.Text && right instanceof Yaml.Text) {
      return text(left).equals(text(right))
          || (asFlag(left).isPresent() && asFlag(left).equals(asFlag(right)))
          || (asNumber(left).isPresent()
              && asNumber(right).isPresent()
              && compare(left, right) == 0);
    }
    if (left instanceof Yaml.Null || right instanceof Yaml.Null) {
      return left instanceof Yaml.Null && right instanceof Yaml.Null;
    }
    if (level > 0 || left instanceof Yaml.Mapping || right instanceof Yaml.Mapping) {
      throw new Python.Refusal("maps and nested lists cannot be compared");
    }
    if (left instanceof Yaml.Text || right instanceof Yaml.Text || size(left) != size(right)) {
      return false;
    }
    List<Yaml> first = items(left);
    List<Yaml> second = items(right);
    return IntStream.range(0, first.size())
        .allMatch(index -> areEqual(first.get(index), second.get(index), 1));
  }

  private int position(Yaml index, int size) {
    if (!text(index).matches("-?\\d{1,9}")) {
      throw new Python.Refusal("'%s' is not a position", text(index));
    }
    int position = Integer.parseInt(text(index));
    return position < 0 ? size + position : position;
  }

  private static Optional<BigDecimal> asNumber(Yaml value) {
    return value instanceof Yaml.Text text ? text.number() : Optional.empty();
  }

  /** Here YAML's yes and no count too: read as text, 'no' would be true. */
  private static Optional<Boolean> asFlag(Yaml value) {
    if (!(value instanceof Yaml.Text text) || text.is(Trait.STRING)) {
      return Optional.empty();
    }
    boolean isTrue = TRUE.matcher(text.text()).matches();
    return isTrue || FALSE.matcher(text.text()).matches() ? Optional.of(isTrue) : Optional.empty();
  }

  private static String kind(Yaml value) {
    if (value instanceof Yaml.Text) {
      return "a single value";
    }
    return value instanceof Yaml.Null ? "None" : "a list or a map";
  }
}
