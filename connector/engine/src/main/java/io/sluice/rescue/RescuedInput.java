package io.sluice.rescue;

import static io.sluice.rescue.RescueLineage.outputOf;

import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.name.Names;
import io.sluice.rescue.RescueLineage.RescuedSource;
import io.sluice.spec.MergeSpec;
import io.sluice.spec.SinkSpec;
import io.sluice.stored.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;

/**
 * Prepares a write's input that reads a rescued column, of files or of a table.
 *
 * <ul>
 *   <li>A reader stops by itself if Spark prunes its rescued column. Where the query selects that
 *       column but the write would lose it, a guard stops in the reader's place.
 *   <li>{@link RescueFilters} stops where a condition would lose it on its way to the write.
 *   <li>A merge learns what each event lacks, through the column of {@link EventGaps}.
 *   <li>A rescued column that is stored says which columns lack its values, if the query has
 *       renamed or computed them. A later merge could not know that otherwise.
 * </ul>
 */
public final class RescuedInput {
  private static final Pattern BEYOND_HEADER = Pattern.compile("_c\\d+");

  private final RescueLineage lineage;
  private final List<Attribute> output;
  private final List<SinkSpec> sinks;

  private RescuedInput(LogicalPlan plan, List<SinkSpec> sinks) {
    this.lineage = new RescueLineage(plan);
    this.output = outputOf(plan);
    this.sinks = sinks;
  }

  /** The same frame, if it needs nothing. */
  public static Dataset<Row> of(Dataset<Row> frame, List<SinkSpec> sinks) {
    LogicalPlan prepared = of(Plans.of(frame), sinks);
    return prepared.fastEquals(Plans.of(frame))
        ? frame
        : Plans.frame(frame.sparkSession(), prepared);
  }

  /** An analyzed plan gives one that needs no further analysis. */
  public static LogicalPlan of(LogicalPlan plan, List<SinkSpec> sinks) {
    if (Plans.leaves(plan).stream()
        .flatMap(leaf -> outputOf(leaf).stream())
        .noneMatch(RescuedColumn::is)) {
      return plan;
    }
    return new RescuedInput(plan, sinks).prepare(plan, sinks.get(0).target().refusals());
  }

  private LogicalPlan prepare(LogicalPlan plan, Refusals refusals) {
    List<RescuedSource> kept = new ArrayList<>();
    Map<RescuedSource, TextFunction.Body> guards = new HashMap<>();
    LogicalPlan guarded = plan;
    for (RescuedSource source : lineage.sources()) {
      List<Attribute> selected =
          output.stream().filter(column -> lineage.carries(column, source)).toList();
      boolean isUnsaved = RescuedColumn.isUnsaved(source.column().metadata());
      if (!isUnsaved
          || lineage.isTested(source)
          || lineage.isKeptElsewhere(source)
          || output.stream().anyMatch(column -> lineage.shows(column, source) && isRead(column))) {
        kept.add(source);
        if (isUnsaved && !lineage.isTested(source)) {
          guarded = new RescueFilters(lineage, source).guard(guarded);
        }
        if (isUnsaved && selected.isEmpty() && lineage.isKeptElsewhere(source)) {
          guards.put(source, texts -> null); // It only keeps Spark from pruning the column.
        }
      } else {
        GapFinder used =
            GapFinder.ofUsed(lineage, source, output.stream().filter(this::isRead).toList());
        // Spark does not prune a struct's fields here, so the reader would stop for unused ones.
        if (!selected.isEmpty() || lineage.isCompared(source) || used.readsFields()) {
          guards.put(source, refusingLosses(used, source.column().name()));
        }
      }
    }
    List<MergeSpec> merges = sinks.stream().flatMap(sink -> sink.merge().stream()).toList();
    RescueThreads.Threaded threaded =
        new RescueThreads(
                lineage,
                output,
                refusals,
                merges.isEmpty() ? List.of() : kept,
                merges.stream().anyMatch(MergeSpec::isSnapshot),
                guards)
            .through(guarded);
    List<NamedExpression> columns = new ArrayList<>();
    output.forEach(column -> columns.add(statingGaps(column, plan.schema())));
    if (!threaded.columns().isEmpty()) {
      columns.add(gapsOf(threaded.columns(), merges));
    }
    return columns.equals(outputOf(threaded.plan()))
        ? threaded.plan()
        : new Project(Scala.seq(columns), threaded.plan());
  }

  /** A write of rejects alone leaves the good rows to another, which is judged by itself. */
  private boolean isRead(Attribute column) {
    return sinks.stream().noneMatch(RescuedColumn::takesGoodRows)
        || RescuedColumn.isRead(column.name(), sinks, List.of());
  }

  private static TextFunction.Body refusingLosses(GapFinder used, String name) {
    return texts -> {
      RescuedValues rescued = RescuedValues.of(texts.get(0));
      if (rescued == null) {
        return null;
      }
      for (String key : rescued.keys()) {
        Gap gap = used.inSource(key);
        if (gap == null
            ? rescued.isUnparsable() || BEYOND_HEADER.matcher(key).matches()
            : !used.of(gap).isEmpty()) {
          String problem =
              gap == null
                  ? "cannot be taken apart into its columns"
                  : "has a value that does not fit column '%s'".formatted(key);
          throw Refusals.reading(rescued.file())
              .of(
                  ErrorCode.SOURCE_FAILED,
                  "a record %s: %s".formatted(problem, rescued.shown(key)),
                  (gap == null ? "Correct it. " : "Correct it, or change the column's type. ")
                      + RescuedColumn.howToKeep(name));
        }
      }
      return null;
    };
  }

  private NamedExpression statingGaps(Attribute column, StructType schema) {
    List<GapFinder> finders =
        lineage.sources().stream()
            .filter(source -> lineage.carries(column, source))
            .map(source -> new GapFinder(lineage, source, output))
            .toList();
    if (finders.isEmpty()) {
      return column;
    }
    Metadata marked =
        new MetadataBuilder()
            .withMetadata(column.metadata())
            .putString(Names.RESCUED, RescuedColumn.KEPT)
            .build();
    if (finders.stream().allMatch(finder -> finder.keepsNames(output))) {
      return RescuedColumn.is(column) ? column : Expressions.alias(column, column.name(), marked);
    }
    GapFinder byName = new GapFinder(schema);
    TextFunction.Body stating =
        texts -> {
          String text = Objects.requireNonNull(texts.get(0));
          RescuedValues rescued = RescuedValues.of(text);
          if (rescued == null || rescued.json().isEmpty()) {
            return text;
          }
          Set<Gap> gaps = new HashSet<>();
          finders.forEach(finder -> gaps.addAll(finder.of(rescued)));
          return gaps.equals(rescued.gaps(byName::inSource)) ? text : rescued.stating(text, gaps);
        };
    return Expressions.alias(
        TextFunction.call("state_gaps", List.of(column), stating), column.name(), marked);
  }

  /** The columns whose gaps a replay would merge, while the quarantine would not show them. */
  private Set<String> unrecorded(RescuedSource source, List<MergeSpec> merges) {
    if (output.stream().anyMatch(column -> lineage.carries(column, source))) {
      return Set.of();
    }
    // Only merges with a sequence of their own can be replayed.
    return merges.stream()
        .filter(merge -> !merge.isSnapshot() && !merge.sequenceColumns().isEmpty())
        .flatMap(
            merge ->
                output.stream()
                    .map(Attribute::name)
                    .filter(name -> RescuedColumn.isRead(name, merge)))
        .collect(Collectors.toSet());
  }

  /** A snapshot cannot do without a record: it would delete that record's key. */
  private NamedExpression gapsOf(
      Map<RescuedSource, Attribute> rescuedColumns, List<MergeSpec> merges) {
    List<GapFinder> finders =
        rescuedColumns.keySet().stream()
            .map(source -> new GapFinder(lineage, source, output))
            .toList();
    List<String> snapshotKeys =
        merges.stream()
            .filter(MergeSpec::isSnapshot)
            .flatMap(merge -> merge.keys().stream())
            .toList();
    List<Set<String>> unrecorded =
        rescuedColumns.keySet().stream().map(source -> unrecorded(source, merges)).toList();
    TextFunction.Body body =
        texts -> {
          List<Gap> gaps = new ArrayList<>();
          RescuedValues first = null;
          boolean isUnrecorded = false;
          for (int index = 0; index < texts.size(); index++) {
            RescuedValues rescued = RescuedValues.of(texts.get(index));
            if (rescued == null) {
              continue;
            }
            if (rescued.isUnparsable() && snapshotKeys.isEmpty()) {
              return EventGaps.NO_EVENT;
            }
            if (rescued.isUnparsable()) {
              snapshotKeys.forEach(key -> gaps.add(new Gap(List.of(key), true)));
            }
            for (Gap gap : finders.get(index).of(rescued)) {
              gaps.add(gap);
              isUnrecorded |= unrecorded.get(index).contains(gap.path().get(0));
            }
            first = first == null && !gaps.isEmpty() ? rescued : first;
          }
          boolean lacksKey =
              gaps.stream().anyMatch(gap -> MergeSpec.isAmong(gap.path().get(0), snapshotKeys));
          return first == null
              ? null
              : Json.write(
                  new EventGaps(first.file(), first.shown(), gaps, lacksKey, isUnrecorded));
        };
    return Expressions.alias(
        TextFunction.call("event_gaps", List.copyOf(rescuedColumns.values()), body),
        EventGaps.COLUMN,
        Metadata.empty());
  }
}
