package io.sluice.definition.source;

import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.name.Names;
import io.sluice.pipeline.InlineData;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads {@code data}: a list of rows, or a map from each column to its values. */
public record InlineDataParser(Problems problems) {
  private static final int LONGEST_NUMBER = 400;
  private static final Pattern WHOLE = Pattern.compile("0|-?[1-9]\\d*");
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+([eE][-+]?\\d{1,3})?)?");
  private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
  private static final Pattern TIMESTAMP =
      Pattern.compile(DATE + "[T ]\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,6})?(Z|[-+]\\d\\d:\\d\\d)?");

  Optional<InlineData> parse(Yaml data, Optional<String> schema) {
    List<Yaml.Mapping> rows =
        data instanceof Yaml.Mapping columns
            ? asRows(columns)
            : problems.items(data, "'data'").stream()
                .flatMap(row -> problems.mapping(row, "a row of 'data'").stream())
                .toList();
    if (schema.isEmpty() && rows.stream().allMatch(row -> row.entries().isEmpty())) {
      if (data instanceof Yaml.Mapping
          || (data instanceof Yaml.Sequence list && list.items().size() == rows.size())) {
        problems.invalid(
            data.location(),
            "'data' has no values to take its columns from",
            "Add a row, or a schema.");
      }
      return Optional.empty();
    }
    List<InlineData.Struct> values = rows.stream().map(this::struct).toList();
    return Optional.of(new InlineData(values, schema.orElseGet(() -> fields(rows))));
  }

  private List<Yaml.Mapping> asRows(Yaml.Mapping columns) {
    List<Yaml.Mapping> rows = new ArrayList<>();
    for (Yaml.Entry column : columns.entries()) {
      List<Yaml> values = problems.items(column.value(), "the column '%s'".formatted(column.key()));
      if (column.key().equals(columns.entries().get(0).key())) {
        values.forEach(value -> rows.add(new Yaml.Mapping(new ArrayList<>(), value.location())));
      }
      if (values.size() == rows.size()) {
        for (int row = 0; row < rows.size(); row++) {
          rows.get(row)
              .entries()
              .add(new Yaml.Entry(column.key(), column.location(), values.get(row)));
        }
      } else if (column.value() instanceof Yaml.Sequence
          && columns.entries().get(0).value() instanceof Yaml.Sequence) {
        problems.invalid(
            column.location(),
            "the column '%s' has %d values, but '%s' has %d"
                .formatted(
                    column.key(), values.size(), columns.entries().get(0).key(), rows.size()),
            "Give each column a value for each row; null stands for none.");
      }
    }
    return rows;
  }

  public InlineData.Struct struct(Yaml.Mapping map) {
    Map<String, Optional<InlineData.Value>> fields = new LinkedHashMap<>();
    map.entries().forEach(entry -> fields.put(entry.key(), value(entry.value())));
    return new InlineData.Struct(Collections.unmodifiableMap(fields), map.location());
  }

  private Optional<InlineData.Value> value(Yaml value) {
    if (value instanceof Yaml.Mapping map) {
      return Optional.of(struct(map));
    }
    if (value instanceof Yaml.Sequence list) {
      return Optional.of(
          new InlineData.Items(list.items().stream().map(this::value).toList(), list.location()));
    }
    return value instanceof Yaml.Text text
        ? Optional.of(new InlineData.Scalar(text.text(), text.location()))
        : Optional.empty();
  }

  /** As DDL, in the order in which the keys first appear. */
  public String fields(List<Yaml.Mapping> maps) {
    Map<String, String> spellings = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Map<String, List<Yaml>> columns = new LinkedHashMap<>();
    for (Yaml.Mapping map : maps) {
      for (Yaml.Entry entry : map.entries()) {
        String spelling = spellings.computeIfAbsent(entry.key(), key -> key);
        columns.computeIfAbsent(spelling, key -> new ArrayList<>()).add(entry.value());
      }
    }
    return columns.entrySet().stream()
        .map(
            column ->
                Names.quoted(column.getKey()) + " " + type(column.getKey(), column.getValue()))
        .collect(Collectors.joining(", "));
  }

  private String type(String column, List<Yaml> all) {
    List<Yaml> values =
        all.stream()
            .filter(value -> !(value instanceof Yaml.Null || value instanceof Yaml.Refused))
            .toList();
    Optional<Yaml> odd =
        values.stream()
            .filter(value -> !value.getClass().equals(values.get(0).getClass()))
            .findFirst();
    if (odd.isPresent()) {
      problems.invalid(
          odd.get().location(),
          "'%s' mixes single values, lists and maps".formatted(column),
          "Give it the same shape in every row.");
    }
    if (values.isEmpty() || odd.isPresent()) {
      return "STRING";
    }
    if (values.get(0) instanceof Yaml.Mapping) {
      return "STRUCT<%s>".formatted(fields(values.stream().map(Yaml.Mapping.class::cast).toList()));
    }
    if (values.get(0) instanceof Yaml.Sequence) {
      List<Yaml> items =
          values.stream().flatMap(list -> ((Yaml.Sequence) list).items().stream()).toList();
      return "ARRAY<%s>".formatted(type(column, items));
    }
    return scalarType(values.stream().map(Yaml.Text.class::cast).toList());
  }

  /** Text, unless another type keeps every value as it was typed. */
  static String scalarType(List<Yaml.Text> values) {
    if (values.stream().anyMatch(value -> value.is(Yaml.Trait.STRING) || value.isSecret())) {
      return "STRING";
    }
    List<String> texts = values.stream().map(Yaml.Text::text).toList();
    if (texts.stream().allMatch(WHOLE.asMatchPredicate())) {
      return texts.stream()
              .allMatch(text -> text.length() <= 20 && new BigInteger(text).bitLength() < Long.SIZE)
          ? "BIGINT"
          : "STRING";
    }
    if (texts.stream().allMatch(InlineDataParser::isExactDouble)) {
      return "DOUBLE";
    }
    if (texts.stream().allMatch(text -> text.matches("(?i)true|false"))) {
      return "BOOLEAN";
    }
    if (texts.stream().allMatch(DATE.asMatchPredicate())) {
      return "DATE";
    }
    return texts.stream().allMatch(TIMESTAMP.asMatchPredicate()) ? "TIMESTAMP" : "STRING";
  }

  private static boolean isExactDouble(String text) {
    if (text.length() > LONGEST_NUMBER || !NUMBER.matcher(text).matches()) {
      return false;
    }
    double value = Double.parseDouble(text);
    return Double.isFinite(value) && BigDecimal.valueOf(value).compareTo(new BigDecimal(text)) == 0;
  }
}
