package io.sluice.definition.expand;

import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Limit;
import io.sluice.expr.python.Python;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/** The functions and methods that a formula may call, with the arguments of one call. */
record FormulaFunctions(FormulaValues values, List<Yaml> arguments) {
  Yaml function(String name) {
    return switch (name + "/" + (name.matches("min|max") ? 1 : arguments.size())) {
      case "str/1" -> values.string(text(0));
      case "int/1" -> values.number(number(0).setScale(0, RoundingMode.DOWN));
      case "float/1" -> values.number(FormulaValues.fraction(number(0)));
      case "bool/1" -> values.flag(values.isTrue(arguments.get(0)));
      case "abs/1" -> values.number(number(0).abs());
      case "round/1" -> values.number(number(0).setScale(0, RoundingMode.HALF_EVEN));
      case "len/1" -> values.number(BigDecimal.valueOf(values.size(arguments.get(0))));
      case "list/1" -> new Yaml.Sequence(values.items(arguments.get(0)), values.location());
      case "min/1" -> greatest(Collections.reverseOrder(values::compare));
      case "max/1" -> greatest(values::compare);
      default -> throw unknown("function", name);
    };
  }

  Yaml method(Yaml owner, String name) {
    String signature = name + "/" + arguments.size();
    if (!(owner instanceof Yaml.Mapping map)) {
      return textMethod(values.text(owner), name, signature);
    }
    return switch (signature) {
      case "get/1" -> values.entry(map, arguments.get(0)).orElse(new Yaml.Null(values.location()));
      case "get/2" -> values.entry(map, arguments.get(0)).orElse(arguments.get(1));
      case "keys/0" -> new Yaml.Sequence(values.items(map), values.location());
      case "values/0" -> new Yaml.Sequence(map.parts(), values.location());
      default -> throw unknown("map method", name);
    };
  }

  private Yaml textMethod(String text, String name, String signature) {
    return switch (signature) {
      case "startswith/1" -> values.flag(text.startsWith(text(0)));
      case "endswith/1" -> values.flag(text.endsWith(text(0)));
      case "split/0" -> list(StringUtils.split(text));
      case "split/1" -> list(text.split(Pattern.quote(text(0)), -1));
      default -> values.string(changed(text, name, signature));
    };
  }

  private String changed(String text, String name, String signature) {
    return switch (signature) {
      case "lower/0" -> text.toLowerCase(Locale.ROOT);
      case "upper/0" -> text.toUpperCase(Locale.ROOT);
      case "capitalize/0" -> StringUtils.capitalize(text.toLowerCase(Locale.ROOT));
      case "strip/0" -> text.strip();
      case "lstrip/0" -> text.stripLeading();
      case "rstrip/0" -> text.stripTrailing();
      case "strip/1" -> StringUtils.strip(text, text(0));
      case "lstrip/1" -> StringUtils.stripStart(text, text(0));
      case "rstrip/1" -> StringUtils.stripEnd(text, text(0));
      case "removeprefix/1" -> text.startsWith(text(0)) ? text.substring(text(0).length()) : text;
      case "removesuffix/1" ->
          text.endsWith(text(0)) ? text.substring(0, text.length() - text(0).length()) : text;
      case "replace/2" -> {
        checkGrowth(
            text(0).isEmpty() ? text.length() : StringUtils.countMatches(text, text(0)), text(1));
        yield text.replace(text(0), text(1));
      }
      case "join/1" -> {
        checkGrowth(values.size(arguments.get(0)), text);
        yield values.items(arguments.get(0)).stream()
            .map(values::text)
            .collect(Collectors.joining(text));
      }
      default -> throw unknown("string method", name);
    };
  }

  private static void checkGrowth(long times, String text) {
    if (times * text.length() > Limit.TEXT.most()) {
      throw new Python.Refusal("the text is too long");
    }
  }

  private Yaml greatest(Comparator<Yaml> order) {
    return (arguments.size() == 1 ? values.items(arguments.get(0)) : arguments)
        .stream()
            .max(order)
            .orElseThrow(() -> new Python.Refusal("there is no value to choose from"));
  }

  private Yaml list(String[] parts) {
    return new Yaml.Sequence(Arrays.stream(parts).map(values::string).toList(), values.location());
  }

  private String text(int index) {
    return values.text(arguments.get(index));
  }

  /** Also of a string, as in int('007'). */
  private BigDecimal number(int index) {
    return values.numberOf(
        new Yaml.Text(text(index).strip().replaceFirst("^0+(?=\\d)", ""), values.location()));
  }

  private Python.Refusal unknown(String kind, String name) {
    return new Python.Refusal(
        "there is no %s '%s' that takes %d arguments", kind, name, arguments.size());
  }
}
