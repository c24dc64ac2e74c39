package io.sluice.catalog;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.error.Suggestions;
import io.sluice.quality.RuleFilters;
import io.sluice.spec.ViewSpec;
import io.sluice.view.SessionViews;
import io.sluice.view.SessionViews.View;
import io.sluice.view.ViewPlan;
import io.sluice.view.ViewRules;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.types.StructType;

/** A session's virtual views. */
public final class Views {
  private Views() {}

  /** Refuses a view that cannot be defined, and otherwise gives the step that defines it. */
  public static Runnable prepare(ViewSpec view, Dataset<Row> frame) {
    Refusals refusals = new Refusals(view.name());
    checkColumns(frame, refusals);
    if (view.stored().isPresent()) {
      return stored(frame.sparkSession(), view.stored().get()).prepare(view.stored().get(), frame);
    }
    ViewRules.check(view, frame, refusals);
    SessionViews views = new SessionViews(frame.sparkSession());
    View definition = new View(view, new ViewPlan(frame), frame.schema(), frame.isStreaming());
    Runnable checkCycle =
        () -> checkCycle(views, definition, List.of(view.name()), new HashSet<>());
    checkCycle.run();
    return () -> {
      views.define(definition, checkCycle);
      ViewRules.logUncounted(view);
    };
  }

  /** A reset drops a stored view, and leaves a virtual one alone. */
  public static Runnable prepareReset(ViewSpec view, SparkSession session) {
    return () -> view.stored().ifPresent(own -> stored(session, own).drop());
  }

  private static StoredViews stored(SparkSession session, ViewSpec.Stored view) {
    return new StoredViews(session, NamedTargets.resolve(session, view.name()));
  }

  /** The view's rows as of now, after its rules. */
  public static Dataset<Row> read(SparkSession session, String name, boolean streaming) {
    SessionViews views = new SessionViews(session);
    View view = views.find(name).orElseThrow(() -> missing(views, name));
    Refusals refusals = Refusals.reading(view.spec().name());
    if (view.streaming() != streaming) {
      throw refusals.of(
          ErrorCode.OPTION_CONFLICT,
          "it is a %s view, but is read as a %s"
              .formatted(kind(view.streaming()), streaming ? "stream" : "batch"),
          view.streaming()
              ? "Use readStream, or STREAM(...) in SQL."
              : "Use read, or define the view from a streaming frame.");
    }
    Dataset<Row> rows;
    try {
      view.plan().inputs().forEach((input, asStream) -> checkInput(views, input, asStream));
      rows = view.plan().current(session, Views::read);
    } catch (IllegalArgumentException misfit) {
      throw refusals.of(
          ErrorCode.VIEW_OUTDATED,
          "it no longer fits what it reads: " + misfit.getMessage(),
          "Define it again.",
          misfit);
    }
    return ViewPlan.named(
        view.spec().name(), new RuleFilters(rows, view.spec().expectations(), refusals).passing());
  }

  /** A view as the catalog describes it; empty if the session has none of that name. */
  public static Optional<Table> describe(SparkSession session, String name) {
    return new SessionViews(session).find(name).map(view -> describe(session, view));
  }

  private static Table describe(SparkSession session, View view) {
    Map<String, String> properties = Map.of("streaming", Boolean.toString(view.streaming()));
    return new DescribedView(view.spec().name(), () -> schemaOf(session, view), properties);
  }

  /** An outdated view can still be described, and dropped. */
  private static StructType schemaOf(SparkSession session, View view) {
    try {
      return read(session, view.spec().name(), view.streaming()).schema();
    } catch (PipelineException outdated) {
      return view.schema();
    }
  }

  private static void checkColumns(Dataset<Row> frame, Refusals refusals) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String column : frame.columns()) {
      if (!seen.add(column)) {
        throw refusals.of(
            ErrorCode.SCHEMA_INVALID,
            "the frame has two columns named '%s'".formatted(column),
            "Rename or drop one of them.");
      }
    }
  }

  /** The path leads from the view being defined to the given one. */
  private static void checkCycle(
      SessionViews views, View view, List<String> path, Set<String> visited) {
    for (String input : view.plan().inputs().keySet()) {
      List<String> longer = Stream.concat(path.stream(), Stream.of(input)).toList();
      if (input.equalsIgnoreCase(path.get(0))) {
        throw new Refusals(path.get(0))
            .of(
                ErrorCode.VIEW_CYCLE,
                "the view would read itself (%s)".formatted(String.join(" -> ", longer)),
                "Give it another name: a view always reads the latest definition of its inputs.");
      }
      if (visited.add(input.toLowerCase(Locale.ROOT))) {
        views.find(input).ifPresent(next -> checkCycle(views, next, longer, visited));
      }
    }
  }

  private static void checkInput(SessionViews views, String name, boolean streaming) {
    View input = views.find(name).orElse(null);
    if (input == null) {
      throw new IllegalArgumentException("view '%s' was dropped".formatted(name));
    }
    if (input.streaming() != streaming) {
      throw new IllegalArgumentException(
          "'%s' is now a %s view".formatted(name, kind(input.streaming())));
    }
  }

  private static PipelineException missing(SessionViews views, String name) {
    return Refusals.reading(name)
        .of(
            ErrorCode.VIEW_MISSING,
            "this session has no such view",
            Suggestions.nearest(name, views.names())
                    .map("Did you mean '%s'? "::formatted)
                    .orElse("")
                + "A write with pipeline_view_name defines a view, for its own session only.");
  }

  private static String kind(boolean streaming) {
    return streaming ? "streaming" : "batch";
  }
}
