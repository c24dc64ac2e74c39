package io.sluice.merge;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.table.TableRows;
import io.sluice.merge.row.RowKind;
import io.sluice.merge.row.RowLayout;
import io.sluice.rescue.EventGaps;
import io.sluice.schema.TargetInput;
import io.sluice.spec.MergeOptions;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.Option;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/** A write's input as change events: which of its columns are keys, sequence and values. */
public final class EventInput {
  private final SparkSession session;
  private final Refusals refusals;
  private final MergeSpec spec;
  private final TargetInput input;
  private final Column kind;

  /** Refuses options that do not fit the input's columns. */
  public EventInput(SparkSession session, Refusals refusals, MergeSpec spec, StructType rows) {
    this.session = session;
    this.refusals = refusals;
    this.spec = spec;
    this.input = TargetInput.of(rows);
    spec.keys().forEach(key -> requireOrderable(key, "primary_keys"));
    spec.sequenceColumns().forEach(column -> requireOrderable(column, "order_by"));
    this.kind =
        functions
            .when(
                condition(MergeOptions.TRUNCATE_WHERE, spec.truncateWhere()),
                RowKind.TRUNCATE.code())
            .when(condition(MergeOptions.DELETE_WHERE, spec.deleteWhere()), RowKind.DELETE.code())
            .otherwise(RowKind.UPSERT.code());
  }

  /**
   * TRUE for the events that lack a column which a rule uses: a delete has only keys and sequence.
   */
  public Optional<Column> exemptFrom(List<String> columnsOfRule) {
    List<String> beyondSequence =
        columnsOfRule.stream()
            .filter(column -> !MergeSpec.isAmong(column, spec.sequenceColumns()))
            .toList();
    if (beyondSequence.isEmpty()
        || (spec.deleteWhere().isEmpty() && spec.truncateWhere().isEmpty())) {
      return Optional.empty();
    }
    boolean needsValues =
        !beyondSequence.stream().allMatch(column -> MergeSpec.isAmong(column, spec.keys()));
    return Optional.of(
        needsValues ? functions.not(RowKind.UPSERT.matches(kind)) : RowKind.TRUNCATE.matches(kind));
  }

  MergeSpec spec() {
    return spec;
  }

  /** The columns that the table gets, with a start and an end of this type. */
  TargetInput offered(DataType intervalType) {
    TargetInput offered =
        input.only(
            Arrays.stream(input.rowSchema().fieldNames())
                .filter(this::isStored)
                .collect(Collectors.toSet()));
    for (String column : spec.intervalColumns()) {
      offered =
          offered.with(
              Columns.nullable(column, intervalType), Expressions.literal(null, intervalType));
    }
    return offered;
  }

  /** A name that neither the input nor the table has is a typo, which could leak a column. */
  void checkLists(StructType table) {
    checkList(table, spec.stored(), "include_columns", "exclude_columns");
    checkList(table, spec.tracked(), "track_history_columns", "track_history_except_columns");
    checkList(
        table,
        spec.ignoredNulls(),
        "ignore_null_updates_columns",
        "ignore_null_updates_except_columns");
  }

  private void checkList(StructType table, MergeSpec.Selection list, String only, String except) {
    for (String column : list.names()) {
      if (Columns.find(table, column).isEmpty()) {
        require(column, list.only() ? only : except);
      }
    }
  }

  /** In the table's types where it stores them, since those are what later writes will read. */
  List<StructField> sequenceFields(StructType table) {
    return spec.sequenceColumns().stream()
        .map(
            name ->
                Columns.find(table, name)
                    .filter(column -> isStored(name))
                    .orElseGet(() -> require(name, "order_by").field()))
        .map(TableRows::plain)
        .toList();
  }

  /** Makes an event of an input row and its gaps. Only an upsert's values are looked at. */
  RowProgram program(RowLayout layout, TableRows table, TargetInput offered) {
    String kindName = "kind_" + UUID.randomUUID();
    String rescuedName = "rescued_" + UUID.randomUUID();
    Column own = Expressions.column(kindName);
    Column rescued =
        EventGaps.rescuedFields(
            session,
            refusals,
            spec,
            List.of(offered.schema().fieldNames()),
            RowKind.UPSERT.matches(kind));
    List<Column> withKind =
        Stream.concat(
                input.columns().stream().map(TargetInput.Source::value),
                Stream.of(rescued.as(rescuedName), withoutInterval(kind).as(kindName)))
            .toList();
    Column hasKey = functions.not(RowKind.TRUNCATE.matches(own));
    List<Column> event =
        layout.select(
            key -> functions.when(hasKey, key(table.asStored(offered, key), key)),
            own,
            sequence(layout, table.table().schema()),
            layout.noSequence(),
            Expressions.column(rescuedName),
            value -> functions.when(RowKind.UPSERT.matches(own), table.asStored(offered, value)));
    return new RowCompiler(session, input.rowSchema().add(EventGaps.COLUMN, DataTypes.StringType))
        .projection(List.of(withKind, event));
  }

  /** Makes of a snapshot's rejected row the note that its key is still there. */
  RowProgram withheldProgram(RowLayout layout, TableRows table, TargetInput offered) {
    return new RowCompiler(session, input.rowSchema())
        .projection(
            List.of(
                layout.select(
                    key -> key(table.asStored(offered, key), key),
                    functions.lit(RowKind.WITHHELD.code()),
                    layout.noSequence(),
                    layout.noSequence(),
                    functions.lit(null),
                    value -> Expressions.literal(null, value.dataType()))));
  }

  private Column key(Column value, StructField key) {
    String hint =
        spec.isSnapshot()
            ? "a snapshot's row needs a key even if a rule rejects it, unless null_equals_null is"
                + " true"
            : "null_equals_null=true would make that a key";
    return spec.allowsNullKeys()
        ? value
        : notNull(value, functions.lit("key column %s is NULL (%s)".formatted(key.name(), hint)));
  }

  private Column sequence(RowLayout layout, StructType table) {
    List<StructField> fields = sequenceFields(table);
    List<DataType> types = Sequences.partsOf(layout.sequenceType(), fields.size());
    Column key =
        functions.concat_ws(
            ", ",
            spec.keys().stream()
                .map(name -> require(name, "primary_keys").value().cast(DataTypes.StringType))
                .toArray(Column[]::new));
    Column[] parts = new Column[fields.size()];
    for (int index = 0; index < parts.length; index++) {
      StructField field = fields.get(index);
      TargetInput.Source source = require(field.name(), "order_by");
      Column stored = TableRows.convert(source.value(), source.field(), field);
      parts[index] =
          notNull(
              TableRows.convert(stored, field.dataType(), types.get(index), field.name()),
              functions.concat(
                  functions.lit("order_by column %s is NULL for the key (".formatted(field.name())),
                  key,
                  functions.lit(")")));
    }
    if (parts.length == 0) {
      return layout.noSequence();
    }
    return parts.length == 1 ? parts[0] : functions.struct(parts).cast(layout.sequenceType());
  }

  /** An INSERT gives the start and the end as NULL. A value in them would be lost, so it fails. */
  private Column withoutInterval(Column value) {
    Column checked = value;
    for (String column : spec.intervalColumns()) {
      if (input.find(column).isPresent()
          && spec.stored().contains(column)
          && !MergeSpec.isAmong(column, spec.sequenceColumns())) {
        String problem =
            "the input has a value in column %s, which the merge fills itself (see exclude_columns)"
                .formatted(column);
        checked =
            functions
                .when(input.find(column).get().value().isNull(), checked)
                .otherwise(functions.raise_error(functions.lit(problem)));
      }
    }
    return checked;
  }

  private static Column notNull(Column value, Column problem) {
    return functions.when(value.isNotNull(), value).otherwise(functions.raise_error(problem));
  }

  private boolean isStored(String column) {
    return MergeSpec.isAmong(column, spec.keys())
        || (spec.stored().contains(column) && !MergeSpec.isAmong(column, spec.intervalColumns()));
  }

  private Column condition(Option<String> option, Optional<String> text) {
    try {
      Optional<Column> condition = text.map(sql -> Expressions.parse(session, sql));
      condition.ifPresent(
          own -> new RowCompiler(session, input.rowSchema()).deterministicCondition(own));
      return condition.orElseGet(() -> functions.lit(false));
    } catch (IllegalArgumentException invalid) {
      throw refusals.of(
          ErrorCode.EXPRESSION_INVALID,
          "%s cannot be '%s': %s".formatted(option.key(), text.orElse(""), invalid.getMessage()),
          "Write a deterministic SQL condition on one row of the input; backticks quote a name.",
          invalid);
    }
  }

  private void requireOrderable(String column, String option) {
    DataType type = require(column, option).field().dataType();
    boolean isKey = option.equals("primary_keys");
    if (type.existsRecursively(
        part ->
            part instanceof MapType
                || part instanceof VariantType
                || part instanceof NullType
                || (!isKey && part instanceof ArrayType))) {
      throw refusals.of(
          ErrorCode.SCHEMA_INVALID,
          "%s names '%s', but values of type %s cannot be compared"
              .formatted(option, column, type.sql()),
          "Cast the column, or choose another.");
    }
  }

  private TargetInput.Source require(String column, String option) {
    return input
        .find(column)
        .orElseThrow(
            () ->
                refusals.of(
                    ErrorCode.SCHEMA_MISMATCH,
                    "%s names '%s', but the input has no such column".formatted(option, column),
                    Columns.suggestion(input.rowSchema(), column)));
  }
}
