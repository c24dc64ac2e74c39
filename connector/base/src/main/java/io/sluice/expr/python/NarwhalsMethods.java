package io.sluice.expr.python;

import io.sluice.expr.python.ColumnSql.Api;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The methods of a Narwhals or Polars expression. */
record NarwhalsMethods(ColumnTranslator translator, ColumnSql owner, Arguments arguments) {
  static final Set<String> NAMESPACES = Set.of("str", "dt", "list", "struct", "name", "laktory");
  private static final Pattern GIVES_TEXT =
      Pattern.compile(
          "str\\.(to_\\w+case|strip.*|slice|head|tail|pad.*|replace_all)|dt\\.(to_string|strftime)");
  private static final MethodTable TABLE =
      new MethodTable(
          """
          is_null() -> ({} IS NULL)
          is_not_null() -> ({} IS NOT NULL)
          is_nan() -> CASE WHEN {} IS NOT NULL THEN isnan({}) END
          is_finite() -> (abs({}) < double('inf'))
          fill_null(value) -> coalesce({}, {value})
          fill_nan(value) -> nanvl({}, {value})
          clip(lower_bound=None, upper_bound=None) -> CASE WHEN {} IS NOT NULL THEN greatest(least({}, {@upper_bound}), {@lower_bound}) END
          abs() -> abs({})
          round(decimals=0) -> round({}, {decimals})
          floor() -> floor({})
          ceil() -> ceil({})
          sqrt() -> sqrt({})
          exp() -> exp({})
          log(base=2.718281828459045) -> log({base}, {})
          sin() -> sin({})
          cos() -> cos({})
          tan() -> tan({})
          laktory.roundp(p=1.0) -> (round({} / {p}) * {p})
          min() -> min({})<window>
          max() -> max({})<window>
          sum() -> coalesce(sum({})<window>, 0)
          mean() -> avg({})<window>
          median() -> percentile({}, 0.5)<window>
          count() -> count({})<window>
          len() -> count(1)<window>
          null_count() -> count_if({} IS NULL)<window>
          n_unique() -> <count distinct>struct({}))<window>)
          any() -> coalesce(bool_or({})<window>, FALSE)
          all() -> coalesce(bool_and({})<window>, TRUE)
          cum_sum() -> CASE WHEN {} IS NOT NULL THEN sum({})<running> END
          cum_min() -> CASE WHEN {} IS NOT NULL THEN min({})<running> END
          cum_max() -> CASE WHEN {} IS NOT NULL THEN max({})<running> END
          cum_count() -> count({})<running>
          shift(n) -> lag({}, {n})<ordered>
          diff() -> ({} - lag({})<ordered>)
          str.to_uppercase() -> upper({})
          str.to_lowercase() -> lower({})
          str.len_chars() -> length({})
          str.starts_with(prefix) -> startswith({}, {prefix})
          str.ends_with(suffix) -> endswith({}, {suffix})
          str.strip_chars(characters=' \\t\\n\\r\\v\\f') -> trim(BOTH {characters} FROM {})
          str.strip_chars_start(characters=' \\t\\n\\r\\v\\f') -> trim(LEADING {characters} FROM {})
          str.strip_chars_end(characters=' \\t\\n\\r\\v\\f') -> trim(TRAILING {characters} FROM {})
          str.slice(offset, length=2147483647) -> substring({}, IF({offset} < 0, {offset}, {offset} + 1), {length})
          str.head(n=5) -> left({}, IF({n} < 0, length({}) + {n}, {n}))
          str.tail(n=5) -> right({}, IF({n} < 0, length({}) + {n}, {n}))
          str.pad_start(length, fill_char=' ') -> lpad({}, greatest(length({}), {length}), {fill_char})
          str.pad_end(length, fill_char=' ') -> rpad({}, greatest(length({}), {length}), {fill_char})
          dt.date() -> CAST({} AS DATE)
          dt.year() -> year({})
          dt.quarter() -> quarter({})
          dt.month() -> month({})
          dt.week() -> weekofyear({})
          dt.day() -> day({})
          dt.hour() -> hour({})
          dt.minute() -> minute({})
          dt.second() -> second({})
          dt.ordinal_day() -> dayofyear({})
          dt.weekday() -> (weekday({}) + 1)
          list.len() -> array_size({})
          list.get(index) -> element_at({}, IF({index} < 0, {index}, {index} + 1))
          list.contains(item) -> array_contains({}, {item})
          list.unique() -> array_distinct({})
          list.min() -> array_min({})
          list.max() -> array_max({})
          """);

  static List<String> names() {
    return Stream.concat(
            TABLE.names().stream(),
            Stream.of(
                "alias",
                "cast",
                "over",
                "is_in",
                "is_between",
                "std",
                "var",
                "quantile",
                "struct.field",
                "name.prefix",
                "name.suffix",
                "str.contains",
                "str.replace_all",
                "str.split",
                "str.to_date",
                "str.to_datetime",
                "dt.truncate",
                "dt.offset_by",
                "dt.to_string"))
        .toList();
  }

  Optional<ColumnSql> translate(String name) {
    Optional<ColumnSql> result = TABLE.translate(name, owner, arguments, translator);
    if (result.isEmpty()) {
      boolean isTextOrTime = name.startsWith("str.") || name.startsWith("dt.");
      result = Optional.ofNullable(isTextOrTime ? textOrTime(name) : general(name));
    }
    boolean givesText =
        GIVES_TEXT.matcher(name).matches() || (name.equals("fill_null") && owner.isText());
    return givesText ? result.map(ColumnSql::asText) : result;
  }

  private @Nullable ColumnSql general(String name) {
    return switch (name) {
      case "over" -> over();
      case "is_in" -> isIn();
      case "is_between" -> isBetween();
      case "std", "var" -> {
        int freedom = arguments.optionalCount("ddof", 1);
        if (freedom > 1) {
          throw new Python.Refusal("%s takes a ddof of 0 or 1", name);
        }
        yield aggregate(
            (name.equals("std") ? "stddev" : "var") + (freedom == 0 ? "_pop" : "_samp"));
      }
      case "quantile" -> {
        ColumnSql fraction = value("quantile");
        Arguments.choice(arguments.required("interpolation"), "linear");
        yield aggregate("percentile", fraction);
      }
      case "struct.field" -> {
        String field = arguments.requiredText("name");
        yield owner.field(field).named(field);
      }
      case "name.prefix" -> owner.named(arguments.requiredText("prefix") + ownName());
      case "name.suffix" -> owner.named(ownName() + arguments.requiredText("suffix"));
      default -> null;
    };
  }

  private @Nullable ColumnSql textOrTime(String name) {
    return switch (name) {
      case "str.contains" -> {
        ColumnSql pattern = value("pattern");
        yield call(isLiteral() ? "contains" : "regexp_like", pattern);
      }
      case "str.replace_all" -> {
        ColumnSql pattern = value("pattern");
        ColumnSql replacement = value("value");
        yield call(isLiteral() ? "replace" : "regexp_replace", pattern, replacement);
      }
      case "str.split" ->
          call("split", ColumnSql.string(Pattern.quote(arguments.requiredText("by"))));
      case "str.to_date" ->
          arguments
              .optional("format")
              .map(format -> call("to_date", pattern(format)))
              .orElseGet(() -> call("to_date"));
      case "str.to_datetime" -> {
        Optional<Python> format = arguments.optional("format");
        if (format.isEmpty()) {
          yield call("to_timestamp");
        }
        boolean hasZone = Arguments.text(format.get()).matches(".*%:?z.*");
        yield call(hasZone ? "to_timestamp" : "to_timestamp_ntz", pattern(format.get()));
      }
      case "dt.to_string", "dt.strftime" ->
          call("date_format", pattern(arguments.required("format")));
      case "dt.truncate" -> owner.map(TimeFormats.truncation(arguments.requiredText("every")));
      case "dt.offset_by" -> owner.map(TimeFormats.offset(arguments.requiredText("by")));
      default -> null;
    };
  }

  private ColumnSql over() {
    List<Python> keys = new ArrayList<>(arguments.rest());
    arguments.keyword("partition_by").ifPresent(named -> keys.addAll(Arguments.items(named)));
    return owner.over(
        clause("PARTITION BY ", keys),
        clause("ORDER BY ", arguments.keyword("order_by").map(Arguments::items).orElse(List.of())));
  }

  private String clause(String keywords, List<Python> keys) {
    return SparkMethods.clause(keywords, translator.columns(keys, Api.NARWHALS), ColumnSql::sql);
  }

  /** A None in the list matches nothing; in SQL it would make every miss NULL. */
  private ColumnSql isIn() {
    if (!(arguments.required("other") instanceof Python.Items list)) {
      throw new Python.Refusal("is_in takes a list of values");
    }
    return SparkMethods.isIn(
        owner,
        list.items().stream()
            .filter(item -> !item.equals(Python.NONE))
            .map(translator::value)
            .toList(),
        "CASE WHEN {} IS NOT NULL THEN FALSE END");
  }

  private ColumnSql isBetween() {
    ColumnSql lower = translator.column(arguments.required("lower_bound"), owner.api());
    ColumnSql upper = translator.column(arguments.required("upper_bound"), owner.api());
    String closed = arguments.optionalChoice("closed", "both", "left", "right", "none");
    return ColumnOperators.binary(
        "&",
        ColumnOperators.binary(closed.matches("both|left") ? ">=" : ">", owner, lower),
        ColumnOperators.binary(closed.matches("both|right") ? "<=" : "<", owner, upper));
  }

  private ColumnSql aggregate(String function, ColumnSql... others) {
    return call(function, others).map("{}" + ColumnSql.WINDOW).readingRows(false);
  }

  private ColumnSql call(String function, ColumnSql... others) {
    List<ColumnSql> parts = Stream.concat(Stream.of(owner), Stream.of(others)).toList();
    return ColumnSql.call(function + "(%s)", owner.api(), parts);
  }

  private String ownName() {
    return owner
        .name()
        .orElseThrow(() -> new Python.Refusal("the expression has no name to change"));
  }

  private boolean isLiteral() {
    return arguments.keywordFlag("literal", false);
  }

  private ColumnSql value(String parameter) {
    return translator.value(arguments.required(parameter));
  }

  private static ColumnSql pattern(Python format) {
    return ColumnSql.string(TimeFormats.pattern(Arguments.text(format)));
  }
}
