package io.sluice.run;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.sluice.spec.Secrets;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * How two bags of rows differ. Each missing row is followed by the unexpected one that is most like
 * it.
 *
 * @param matched how many rows are in both
 */
public record RowDiff(List<String> columns, List<DiffLine> lines, int matched) {
  /** The digits that a double is sure of; the order of a sum may change the rest. */
  private static final MathContext DOUBLE_DIGITS = new MathContext(15);

  private static final int MOST_PAIRED = 1000;

  /** Both sides have the same columns and types. Empty if they have the same rows. */
  static Optional<RowDiff> of(
      List<String> columns, List<Row> expected, List<Row> actual, ZoneId zone) {
    Map<List<String>, Integer> surplus = new LinkedHashMap<>();
    expected.forEach(row -> surplus.merge(cells(row, zone), -1, Integer::sum));
    actual.stream()
        .map(row -> cells(row, zone))
        .sorted(Comparator.comparing(List::toString))
        .forEach(row -> surplus.merge(row, 1, Integer::sum));
    List<DiffLine> missing = new ArrayList<>();
    List<DiffLine> unexpected = new ArrayList<>();
    surplus.forEach(
        (row, more) -> {
          if (more != 0) {
            (more < 0 ? missing : unexpected)
                .add(new DiffLine(more < 0, row, Math.abs(more), List.of()));
          }
        });
    List<DiffLine> lines = new ArrayList<>();
    for (DiffLine row : missing) {
      lines.add(row);
      Optional<DiffLine> nearest =
          unexpected.stream()
              .limit(lines.size() < MOST_PAIRED ? MOST_PAIRED : 0)
              .filter(other -> 2 * changed(columns, row, other).size() <= columns.size())
              .min(Comparator.comparingInt(other -> changed(columns, row, other).size()));
      if (nearest.isPresent()) {
        DiffLine other = nearest.get();
        unexpected.remove(other);
        lines.add(new DiffLine(false, other.cells(), other.times(), changed(columns, row, other)));
      }
    }
    lines.addAll(unexpected);
    int matched = expected.size() - missing.stream().mapToInt(DiffLine::times).sum();
    return lines.isEmpty() ? Optional.empty() : Optional.of(new RowDiff(columns, lines, matched));
  }

  /** How many rows are missing, or else how many are unexpected. */
  int count(boolean missing) {
    return lines.stream()
        .filter(line -> line.isMissing() == missing)
        .mapToInt(DiffLine::times)
        .sum();
  }

  RowDiff hiding(Secrets secrets) {
    return new RowDiff(
        columns,
        lines.stream()
            .map(
                line ->
                    new DiffLine(
                        line.isMissing(),
                        line.cells().stream().map(secrets::hide).toList(),
                        line.times(),
                        line.changed()))
            .toList(),
        matched);
  }

  private static List<String> changed(List<String> columns, DiffLine one, DiffLine other) {
    return IntStream.range(0, columns.size())
        .filter(column -> !one.cells().get(column).equals(other.cells().get(column)))
        .mapToObj(columns::get)
        .toList();
  }

  /** Two values of one type have the same text only if they are equal. */
  private static List<String> cells(Row row, ZoneId zone) {
    return IntStream.range(0, row.size())
        .mapToObj(row::get)
        .map(value -> value instanceof String text && isPlain(text) ? text : text(value, zone))
        .toList();
  }

  private static boolean isPlain(String text) {
    return !text.isEmpty()
        && !text.equals("NULL")
        && !text.startsWith("\"")
        && text.strip().equals(text);
  }

  private static String text(@Nullable Object value, ZoneId zone) {
    if (value instanceof String text) {
      return JsonNodeFactory.instance.textNode(text).toString();
    }
    if (value instanceof Row struct) {
      return IntStream.range(0, struct.size())
          .mapToObj(
              field -> struct.schema().fieldNames()[field] + ": " + text(struct.get(field), zone))
          .collect(Collectors.joining(", ", "{", "}"));
    }
    if (value instanceof scala.collection.Map<?, ?> map) {
      return scala.jdk.javaapi.CollectionConverters.asJava(map).entrySet().stream()
          .map(entry -> text(entry.getKey(), zone) + ": " + text(entry.getValue(), zone))
          .sorted()
          .collect(Collectors.joining(", ", "{", "}"));
    }
    if (value instanceof scala.collection.Seq<?> list) {
      return scala.jdk.javaapi.CollectionConverters.asJava(list).stream()
          .map(item -> text(item, zone))
          .collect(Collectors.joining(", ", "[", "]"));
    }
    return value == null ? "NULL" : scalar(value, zone);
  }

  private static String scalar(Object value, ZoneId zone) {
    if (value instanceof Double number && Double.isFinite(number)) {
      BigDecimal digits = BigDecimal.valueOf(number).round(DOUBLE_DIGITS).stripTrailingZeros();
      return Math.abs(digits.scale()) < 20 ? digits.toPlainString() : digits.toString();
    }
    if (value instanceof Float number) {
      return String.valueOf(number + 0.0f); // As in SQL, -0.0 is 0.0.
    }
    if (value instanceof BigDecimal number) {
      return number.toPlainString();
    }
    if (value instanceof byte[] bytes) {
      String text = new String(bytes, StandardCharsets.UTF_8);
      return Arrays.equals(text.getBytes(StandardCharsets.UTF_8), bytes)
          ? text(text, zone)
          : "0x" + HexFormat.of().formatHex(bytes);
    }
    Object time = value instanceof Timestamp legacy ? legacy.toInstant() : value;
    return time instanceof Instant instant
        ? DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(instant.atZone(zone))
        : value.toString();
  }
}
