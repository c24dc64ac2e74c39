package io.sluice.options;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.error.ErrorCode;
import io.sluice.error.Limit;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.expr.sql.SqlMask;
import io.sluice.keys.OptionKeys;
import io.sluice.spec.Expectation;
import io.sluice.spec.Expectation.Action;
import io.sluice.spec.Expectation.Tolerance;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects a write's rules from the {@code expectations} list and the {@code expect*} options. */
public final class ExpectationParser {
  private static final int MOST_DIGITS = 100;
  private static final List<String> KEYS = OptionKeys.EXPECTATION.names();
  private static final List<String> ACTIONS = OptionKeys.EXPECTATION.words("action");

  private final OptionValues values;
  private final JsonOption json;

  public ExpectationParser(OptionValues values) {
    this.values = values;
    this.json = new JsonOption(values, SinkOptions.EXPECTATIONS);
  }

  /** Listed rules in their order, then the others by name: Spark does not keep options in order. */
  public List<Expectation> parse() {
    List<Expectation> rules =
        Stream.concat(
                json.entries().stream().map(this::listed),
                Stream.of(
                        keyed(SinkOptions.EXPECT, Action.WARN),
                        keyed(SinkOptions.EXPECT_OR_DROP, Action.DROP),
                        keyed(SinkOptions.EXPECT_OR_QUARANTINE, Action.QUARANTINE),
                        keyed(SinkOptions.EXPECT_OR_FAIL, Action.FAIL))
                    .flatMap(Function.identity())
                    .sorted(Comparator.comparing(Expectation::name)))
            .toList();
    if (rules.size() > Limit.RULES.most()) {
      throw values.refusal(ErrorCode.OPTION_INVALID, Limit.RULES.problem(), Limit.RULES.remedy());
    }
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Expectation rule : rules) {
      if (SqlMask.depthOf(rule.sql()) > Limit.EXPRESSION.most()) {
        throw values.refusal(
            ErrorCode.OPTION_INVALID,
            "in rule '%s', %s".formatted(rule.name(), Limit.EXPRESSION.problem()),
            Limit.EXPRESSION.remedy());
      }
      if (!names.add(rule.name())) {
        throw values.conflict(
            "two rules are named '%s'".formatted(rule.name()), "Give each rule its own name.");
      }
    }
    return rules;
  }

  private Stream<Expectation> keyed(Option<String> family, Action action) {
    return values.family(family).entrySet().stream()
        .map(rule -> new Expectation(rule.getKey(), rule.getValue(), action, Tolerance.NONE));
  }

  private Expectation listed(JsonNode entry) {
    Map<String, JsonNode> fields = json.fields(entry, "a rule", KEYS);
    String name = json.text(fields.get("name"), "a rule's name");
    String rule = "rule '%s'".formatted(name);
    Expectation.Type type =
        Expectation.Type.valueOf(
            word(fields, "type", rule, OptionKeys.EXPECTATION.words("type"))
                .toUpperCase(Locale.ROOT));
    Action action = Action.valueOf(word(fields, "action", rule, ACTIONS).toUpperCase(Locale.ROOT));
    JsonNode given = fields.get("tolerance");
    Tolerance tolerance =
        given == null ? Tolerance.NONE : tolerance(given, "the tolerance of " + rule);
    if (type == Expectation.Type.AGGREGATE
        && (action == Action.DROP || action == Action.QUARANTINE)) {
      throw values.invalid(
          SinkOptions.EXPECTATIONS,
          "%s is an aggregate, so it has no row to %s".formatted(rule, action.label()),
          "Give it the action warn or fail.");
    }
    if (type == Expectation.Type.AGGREGATE && !tolerance.isExceeded(1, Long.MAX_VALUE)) {
      throw values.invalid(
          SinkOptions.EXPECTATIONS,
          rule + " is an aggregate, so it has no failing rows to tolerate",
          "Remove the tolerance, and put the margin into the expression.");
    }
    return new Expectation(name, sql(fields.get("expr"), rule), type, action, tolerance);
  }

  /** Laktory also writes an expression as {@code {expr, type}}. */
  private String sql(@Nullable JsonNode expression, String rule) {
    String what = "the expr of " + rule;
    boolean isObject = expression != null && expression.isObject();
    Map<String, JsonNode> fields =
        expression != null && isObject
            ? json.fields(expression, what, OptionKeys.EXPRESSION.names())
            : Map.of();
    String text = json.text(isObject ? fields.get("expr") : expression, what);
    boolean isPython =
        fields.containsKey("type")
            ? word(fields, "type", what, OptionKeys.EXPRESSION.words("type")).equals("df")
            : ColumnTranslator.isPython(text);
    return isPython ? translated(text, rule) : text;
  }

  private String translated(String python, String rule) {
    try {
      List<ColumnSql> conditions = new ColumnTranslator(ColumnSql.Api.NARWHALS).translate(python);
      if (conditions.size() != 1) {
        throw new Python.Refusal("it must be one condition, not %d", conditions.size());
      }
      return conditions.get(0).sql();
    } catch (Python.Refusal refusal) {
      throw values.invalid(
          SinkOptions.EXPECTATIONS,
          "the Python of %s cannot be translated to SQL: %s".formatted(rule, refusal.reason()),
          "Correct it, or write it in SQL. If it is SQL already, give it as {expr: ..., type:"
              + " SQL}.");
    }
  }

  private Tolerance tolerance(JsonNode object, String what) {
    Map<String, JsonNode> fields = json.fields(object, what, OptionKeys.TOLERANCE.names());
    if (fields.size() == 1) {
      BigDecimal amount = number(fields.values().iterator().next());
      if (amount.signum() >= 0
          && fields.containsKey("rel")
          && amount.compareTo(BigDecimal.ONE) <= 0) {
        return new Tolerance.Fraction(amount);
      }
      if (amount.signum() >= 0
          && fields.containsKey("abs")
          && amount.compareTo(BigDecimal.valueOf(amount.longValue())) == 0) {
        return new Tolerance.Rows(amount.longValue());
      }
    }
    throw values.invalid(
        SinkOptions.EXPECTATIONS,
        "%s cannot be %s".formatted(what, object),
        "Give either abs, a number of rows, or rel, a fraction from 0 to 1.");
  }

  /** Negative, and so refused, for anything that is not a number. */
  private static BigDecimal number(JsonNode value) {
    try {
      String text = value.asText().strip();
      // Working with 1e999999999, or with a million digits, would never end.
      BigDecimal number = text.length() > MOST_DIGITS ? null : new BigDecimal(text);
      return number == null || Math.abs((long) number.scale()) > MOST_DIGITS
          ? BigDecimal.ONE.negate()
          : number;
    } catch (NumberFormatException notANumber) {
      return BigDecimal.ONE.negate();
    }
  }

  /** The first allowed word is the default. */
  private String word(
      Map<String, JsonNode> fields, String key, String owner, List<String> allowed) {
    String what = "the %s of %s".formatted(key, owner);
    JsonNode value = fields.get(key);
    return value == null ? allowed.get(0) : json.choice(json.text(value, what), what, allowed);
  }
}
