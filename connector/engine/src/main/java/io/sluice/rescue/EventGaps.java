package io.sluice.rescue;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Sessions;
import io.sluice.catalyst.SqlTexts;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.interop.Unchecked;
import io.sluice.spec.MergeSpec;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What one change event lacks. It travels as JSON, in a last column of a write's input that no rule
 * or sink sees.
 *
 * @param values the rescued ones, for an error
 * @param lacksSnapshotKey whether a gap is in the key of a snapshot
 * @param isUnrecorded whether a merge reads a gap that no column of the row tells of
 */
public record EventGaps(
    String file, String values, List<Gap> gaps, boolean lacksSnapshotKey, boolean isUnrecorded) {
  public static final String COLUMN = "_sluice_gaps";

  /** In place of the JSON, for a record that could not be parsed and so is no event. */
  public static final String NO_EVENT = "unparsable";

  /** The columns that rules and sinks see. */
  public static StructType visible(StructType input) {
    return Columns.filter(input, column -> !column.name().equals(COLUMN));
  }

  /**
   * The fields whose NULL must keep the earlier value, as a JSON list; NULL if there are none. It
   * fails for an event whose effect cannot be known.
   */
  public static Column rescuedFields(
      SparkSession session,
      Refusals refusals,
      MergeSpec merge,
      List<String> stored,
      Column isUpsert) {
    List<String> identifying =
        Stream.concat(merge.keys().stream(), merge.sequenceColumns().stream()).toList();
    String conditions = RescuedColumn.conditionsOf(merge);
    Column gaps = Expressions.column(COLUMN);
    List<Expression> arguments =
        Stream.of(gaps, functions.when(isUpsert, "upsert"))
            .map(Sessions.classic(session)::expression)
            .toList();
    Expression fields =
        TextFunction.call(
            "rescued_fields",
            arguments,
            texts -> {
              EventGaps event = parse(Objects.requireNonNull(texts.get(0)));
              event.checkIdentity(refusals, identifying, conditions);
              return texts.get(1) == null ? null : event.fieldsAmong(refusals, stored);
            });
    // Spark interprets such a function, which the other events should not pay for.
    return functions.when(gaps.isNotNull(), ExpressionUtils.column(fields));
  }

  /** Fails for a row that a rule cannot take out without harm to a good row. */
  public static void checkRejected(String json, Refusals refusals, boolean isQuarantined) {
    EventGaps event = parse(json);
    if (event.lacksSnapshotKey) {
      throw event.refusal(
          refusals,
          "a snapshot without that row's key would delete it, though a rule rejects the row",
          "Correct the record, or fill the key from the rescued column with coalesce and"
              + " get_json_object.");
    }
    if (isQuarantined && event.isUnrecorded) {
      throw event.refusal(
          refusals,
          "the quarantine would get the event without the rescued column, so a replay would take"
              + " its NULL for a value",
          "Select the rescued column in the query, and leave it out of the merge's columns"
              + " instead.");
    }
  }

  private static EventGaps parse(String json) {
    return Unchecked.call(() -> Json.read(json, EventGaps.class));
  }

  private void checkIdentity(Refusals refusals, List<String> identifying, String conditions) {
    for (Gap gap : gaps) {
      if (MergeSpec.isAmong(gap.path().get(0), identifying)
          || gap.path().stream().allMatch(name -> SqlTexts.mentions(conditions, name))) {
        throw refusal(
            refusals,
            "the merge needs %s to tell an event's key, order or kind".formatted(gap.name()));
      }
    }
  }

  private @Nullable String fieldsAmong(Refusals refusals, List<String> stored) {
    Set<String> fields = new TreeSet<>();
    for (Gap gap : gaps) {
      if (MergeSpec.isAmong(gap.path().get(0), stored)) {
        if (!gap.isNull()) {
          throw refusal(refusals, "the merge would store a wrong value in " + gap.name());
        }
        fields.add(Expressions.dottedName(gap.path()).toLowerCase(Locale.ROOT));
      }
    }
    return fields.isEmpty() ? null : Json.write(fields);
  }

  PipelineException refusal(Refusals refusals, String consequence) {
    return refusal(
        refusals,
        consequence,
        "Where the query reads those rows, fill the column from the rescued one with coalesce and"
            + " get_json_object, or keep only the rows whose rescued column IS NULL.");
  }

  private PipelineException refusal(Refusals refusals, String consequence, String remedy) {
    return refusals.of(
        ErrorCode.VALUE_INVALID,
        "%s did not fit when '%s' was read, and %s".formatted(values, file, consequence),
        remedy);
  }
}
