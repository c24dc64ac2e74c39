package io.sluice.merge;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.merge.row.InternalValues;
import io.sluice.spec.MergeSpec;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a sequence of text whose order is not that of the numbers or times in it, as with "10"
 * before "9". Where a date can be read in two ways, both must agree with the text.
 *
 * @param sql the sequence as the user wrote it
 */
record TextOrder(Refusals refusals, DataType type, String sql) implements Serializable {
  /** Null for a sequence that has no text. */
  static @Nullable TextOrder of(MergePlan plan) {
    DataType type = plan.layout().sequenceType();
    return plan.spec().ordering() instanceof MergeSpec.BySequence sequence
            && type.existsRecursively(part -> part instanceof StringType)
        ? new TextOrder(plan.table().target().refusals(), type, sequence.sql())
        : null;
  }

  /** The owner says whose sequences they are, such as "the key {id=1}". */
  void check(List<Object> sequences, Supplier<String> owner) {
    List<Object> sorted = new ArrayList<>(sequences);
    sorted.sort((left, right) -> InternalValues.compare(left, right, type));
    check(sorted, type, sql, owner);
  }

  private void check(List<Object> sorted, DataType own, String name, Supplier<String> owner) {
    if (sorted.size() < 2) {
      return;
    }
    if (own instanceof StructType struct) {
      checkFields(sorted, struct, 0, name, owner);
    } else if (own instanceof StringType) {
      List<String> texts = sorted.stream().map(text -> text.toString().strip()).toList();
      for (TextReading reading : TextReading.values()) {
        checkTexts(texts, reading, name, owner);
      }
    }
  }

  /** A field decides only among the rows that are equal in the fields before it. */
  private void checkFields(
      List<Object> rows, StructType struct, int index, String parent, Supplier<String> owner) {
    if (index == struct.size() || rows.size() < 2) {
      return;
    }
    StructField field = struct.fields()[index];
    Map<Object, List<Object>> byValue =
        new TreeMap<>((left, right) -> InternalValues.compare(left, right, field.dataType()));
    for (Object row : rows) {
      Object value = InternalValues.get((InternalRow) row, index, field.dataType());
      byValue.computeIfAbsent(value, absent -> new ArrayList<>()).add(row);
    }
    boolean isColumn = !parent.contains(",") && !parent.contains("(");
    String name = Columns.path(isColumn ? parent : "", field.name());
    check(
        byValue.keySet().stream().filter(Objects::nonNull).toList(), field.dataType(), name, owner);
    byValue.values().forEach(tied -> checkFields(tied, struct, index + 1, parent, owner));
  }

  private void checkTexts(
      List<String> texts, TextReading reading, String name, Supplier<String> owner) {
    String before = "";
    BigDecimal greatest = null;
    for (String text : texts) {
      BigDecimal value = reading.of(text);
      if (value == null) {
        continue;
      }
      if (greatest != null && value.compareTo(greatest) < 0) {
        throw refusals.of(
            ErrorCode.MERGE_ORDER_WRONG,
            "the sequence %s is text, so for %s '%s' would count as later than '%s'"
                .formatted(name, owner.get(), text, before),
            "Order by %s in its place. If the table exists, also rebuild it with refresh=full."
                .formatted(reading.cast(name, List.of(before, text))));
      }
      before = text;
      greatest = value;
    }
  }
}
