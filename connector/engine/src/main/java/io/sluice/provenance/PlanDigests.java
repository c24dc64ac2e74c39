package io.sluice.provenance;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.error.TaskSecrets;
import io.sluice.interop.Scala;
import io.sluice.provenance.StatefulOperator.Slot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.EventTimeWatermark;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.SetOperation;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;

/** Works out one query's fingerprint, from its sources upwards. */
final class PlanDigests {
  /** Raise it with any change here that gives the same query another hash. */
  private static final int SCHEME = 1;

  private static final int MOST_INLINE_ROWS = 1000;
  private static final String STREAM = "stream ";
  static final String LOOKUP = "lookup ";

  /** Operators that give one row for each of their input's. */
  private static final Set<String> ROW_FOR_ROW =
      Set.of(
          "CollectMetrics",
          "EventTimeWatermark",
          "Project",
          "RebalancePartitions",
          "Repartition",
          "RepartitionByExpression",
          "ResolvedHint",
          "SubqueryAlias",
          "View",
          "Window");

  private final List<Source> streams = new ArrayList<>();
  private final List<Source> lookups = new ArrayList<>();
  private final List<Set<String>> projections = new ArrayList<>();
  private final Set<String> unfiltered = new HashSet<>();
  private final List<Digest> watermarks = new ArrayList<>();
  private final Map<Long, Relation> commonTables = new HashMap<>();
  private final Map<String, String> settings = new TreeMap<>();
  private int slots;

  /** Its state is in the order of the plan that runs, where each WITH stands at its uses. */
  private record Relation(
      Digest rows, List<Digest> columns, boolean isStream, List<StatefulOperator> state) {
    Digest whole() {
      return Digest.of("relation", rows, Digest.of("columns", columns));
    }
  }

  QueryFingerprint fingerprintOf(Dataset<Row> frame) {
    LogicalPlan plan = Plans.of(frame);
    Relation result = describe(plan, Map.of());
    List<QueryFingerprint.Column> columns = new ArrayList<>();
    for (Attribute column : Scala.list(plan.output())) {
      Digest value = result.columns().get(columns.size());
      List<Integer> reads = new ArrayList<>(positionsOf(STREAM, value));
      positionsOf(LOOKUP, value).forEach(position -> reads.add(streams.size() + position));
      String name = column.name().toLowerCase(Locale.ROOT);
      columns.add(
          new QueryFingerprint.Column(
              name,
              value.hash() + ExpressionDigests.toleranceOf(value),
              value.formula(),
              reads,
              ExpressionDigests.spellingsOf(value)));
      unfiltered.addAll(value.needs());
    }
    Digest rows = Digest.of("query", result.rows(), Digest.of("watermarks", watermarks));
    Optional<String> secrets = Sessions.setting(frame.sparkSession(), TaskSecrets.SETTING);
    Set<String> needed = result.whole().needs();
    settings.put("spark.sql.ansi.enabled", "" + plan.conf().ansiEnabled());
    return new QueryFingerprint(
        SCHEME + " on Spark " + frame.sparkSession().version().replaceFirst("(\\.\\d+)\\..*", "$1"),
        rows.hash() + ExpressionDigests.toleranceOf(rows),
        rows.formula() + ExpressionDigests.toleranceOf(rows),
        columns,
        Columns.fieldPaths(plan.schema()),
        streams.stream().map(read -> read.hiding(secrets)).toList(),
        lookups.stream().map(read -> read.hiding(secrets)).toList(),
        result.state().stream().map(each -> each.finish(needed, unfiltered, projections)).toList(),
        settings);
  }

  static boolean isRead(String part) {
    return part.startsWith(STREAM) || part.startsWith(LOOKUP);
  }

  /** Of the streams, or of the lookups, that a part is computed from. */
  static List<Integer> positionsOf(String kind, Digest part) {
    return part.needs().stream()
        .filter(need -> need.startsWith(kind))
        .map(need -> Integer.valueOf(need.substring(kind.length())))
        .sorted()
        .toList();
  }

  private Relation describe(LogicalPlan node, Map<ExprId, Digest> outer) {
    Optional<Source> label = Source.labelOf(node);
    if (label.isPresent()) {
      return read(node, label.get(), "");
    }
    if (node instanceof WithCTE with) {
      for (CTERelationDef table : Scala.list(with.cteDefs())) {
        commonTables.put(table.id(), describe(table.child(), outer));
      }
      return describe(with.plan(), outer);
    }
    Relation common = node instanceof CTERelationRef use ? commonTables.get(use.cteId()) : null;
    if (common != null) {
      return common;
    }
    if (node.children().isEmpty()) {
      return read(node, Source.ofLeaf(node), contentOf(node));
    }
    List<Relation> inputs = new ArrayList<>();
    Scala.list(node.children()).forEach(child -> inputs.add(describe(child, outer)));
    return node instanceof Union || node instanceof SetOperation
        ? combine(node, inputs)
        : transform(node, inputs, outer);
  }

  private Relation read(LogicalPlan node, Source source, String content) {
    List<Source> known = source.isStream() ? streams : lookups;
    String position = (source.isStream() ? STREAM : LOOKUP) + known.size();
    known.add(source);
    Digest any = Digest.of("source");
    Digest origin = Digest.of(position).withFormulaOf(any).needing(position);
    return new Relation(
        Digest.of(content, origin).withFormulaOf(any),
        Scala.list(node.output()).stream()
            .map(column -> Digest.of(column.name().toLowerCase(Locale.ROOT), origin))
            .toList(),
        source.isStream(),
        List.of());
  }

  /** The rows that stand in the query itself. */
  private static String contentOf(LogicalPlan leaf) {
    if (leaf instanceof Range range) {
      return List.of(range.start(), range.end(), range.step()).toString();
    }
    StringBuilder text = new StringBuilder();
    if (leaf instanceof LocalRelation inline && inline.data().size() <= MOST_INLINE_ROWS) {
      List<Attribute> columns = Scala.list(inline.output());
      for (InternalRow row : Scala.list(inline.data())) {
        for (int index = 0; index < columns.size(); index++) {
          Object value = row.get(index, columns.get(index).dataType());
          text.append(' ')
              .append(value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value);
        }
      }
    }
    return text.toString();
  }

  /** Its columns are its inputs' by position. */
  private Relation combine(LogicalPlan node, List<Relation> inputs) {
    List<Digest> columns =
        IntStream.range(0, node.output().size())
            .mapToObj(index -> anyOf(inputs.stream().map(in -> in.columns.get(index)).toList()))
            .toList();
    Digest rows =
        Digest.of(
            node.nodeName() + Plans.field(node, "isAll").orElse(""),
            inputs.stream().map(node instanceof Union ? Relation::rows : Relation::whole).toList());
    return new Relation(
        rows, columns, inputs.stream().anyMatch(Relation::isStream), stateOf(inputs));
  }

  private static Digest anyOf(List<Digest> choices) {
    Digest all = Digest.of("or", choices);
    boolean areAlike = choices.stream().map(Digest::formula).distinct().count() == 1;
    return areAlike ? all.withFormulaOf(choices.get(0)) : all;
  }

  private static List<StatefulOperator> stateOf(List<Relation> inputs) {
    return inputs.stream().flatMap(input -> input.state().stream()).toList();
  }

  private Relation transform(LogicalPlan node, List<Relation> inputs, Map<ExprId, Digest> outer) {
    boolean isStream = inputs.stream().anyMatch(Relation::isStream);
    boolean joinsStreams = node instanceof Join && inputs.stream().allMatch(Relation::isStream);
    List<Slot> values = new ArrayList<>();
    UnaryOperator<Digest> stored = value -> store(StatefulOperator.AGGREGATION, value, 0, values);
    Map<ExprId, Digest> scope = new HashMap<>(outer);
    for (int side = 0; side < inputs.size(); side++) {
      List<Attribute> output = Scala.list(node.children().apply(side).output());
      for (int index = 0; index < output.size(); index++) {
        Digest column = inputs.get(side).columns().get(index);
        scope.put(
            output.get(index).exprId(),
            joinsStreams ? store(StatefulOperator.JOIN, column, side, values) : column);
      }
    }
    ExpressionDigests expressions =
        new ExpressionDigests(
            scope,
            (plan, visible) -> describe(plan, visible).whole(),
            isStream && node instanceof Aggregate ? stored : UnaryOperator.identity(),
            settings,
            0);
    Digest input = Digest.of("inputs", inputs.stream().map(Relation::rows).toList());
    if (node instanceof EventTimeWatermark watermark) {
      watermarks.add(Digest.of("" + watermark.delay(), expressions.of(watermark.eventTime())));
    }
    List<StatefulOperator> state = new ArrayList<>(stateOf(inputs));
    if (ROW_FOR_ROW.contains(node.nodeName())) {
      Digest rows = inputs.get(0).rows();
      List<Digest> columns = columnsOf(node, expressions, rows);
      if (!state.isEmpty()) {
        Set<String> needs = new LinkedHashSet<>(Digest.of("columns", columns).needs());
        needs.removeAll(rows.needs()); // No projection is merged past a test of an aggregate.
        projections.add(needs);
      }
      return new Relation(rows, columns, isStream, state);
    }
    Digest keys = keysOf(node, expressions, inputs.get(0));
    List<Digest> columns = columnsOf(node, expressions, keys);
    if (!(node instanceof Filter filter)) {
      unfiltered.addAll(keys.needs());
    } else if (!state.isEmpty()) {
      for (Expression condition : testsOf(filter.condition()).toList()) {
        Digest test = expressions.of(condition);
        state.replaceAll(
            operator ->
                (takesNull(condition) ? operator : operator.withoutNullsIn(test)).under(test));
      }
    }
    if (node instanceof Join join && !joinsStreams && join.condition().isDefined()) {
      joinTable(join, inputs, keys, state);
    }
    if (isStream) {
      kindOfState(node, joinsStreams)
          .ifPresent(
              kind ->
                  state.add(
                      new StatefulOperator(
                          kind, Digest.of(keyTypesOf(node), keys), values, input, List.of())));
    }
    return new Relation(Digest.of("rows", keys, input), columns, isStream, state);
  }

  private static void joinTable(
      Join join, List<Relation> inputs, Digest keys, List<StatefulOperator> state) {
    boolean isStreamLeft = inputs.get(0).isStream();
    Digest table = inputs.get(isStreamLeft ? 1 : 0).rows();
    Digest test = Digest.of("joined", keys, table);
    state.replaceAll(
        operator ->
            join.joinType().sql().equals(isStreamLeft ? "LEFT OUTER" : "RIGHT OUTER")
                ? operator.under(new StatefulOperator.OuterJoin(table, test))
                : operator.withoutNullsIn(test).under(test));
  }

  private static boolean takesNull(Expression test) {
    return test instanceof IsNull
        || (test instanceof Or either && (takesNull(either.left()) || takesNull(either.right())));
  }

  private static Stream<Expression> testsOf(Expression condition) {
    return condition instanceof And both
        ? Stream.concat(testsOf(both.left()), testsOf(both.right()))
        : Stream.of(condition);
  }

  private Digest store(String kind, Digest value, int side, List<Slot> values) {
    String name = kind + " " + slots++;
    values.add(new Slot(name, value, side));
    return value.needing(name);
  }

  /** A source's column, or a parsed one, can get another type under the same expression. */
  private static String keyTypesOf(LogicalPlan node) {
    if (node.nodeName().contains("WithState")) {
      return ""; // Not all its expressions have a type.
    }
    List<? extends Expression> keys =
        node instanceof Aggregate aggregate
            ? Scala.list(aggregate.groupingExpressions())
            : node instanceof Distinct ? Scala.list(node.output()) : Scala.list(node.expressions());
    return keys.stream().map(key -> ExpressionDigests.textOf(key.dataType())).toList().toString();
  }

  /** What decides the operator's rows, beside its input. */
  private static Digest keysOf(LogicalPlan node, ExpressionDigests expressions, Relation first) {
    if (node instanceof Aggregate aggregate) {
      return Digest.of("group", expressions.ofAll(aggregate.groupingExpressions()));
    }
    if (node instanceof Expand expand) {
      return Digest.of("expand " + expand.projections().size());
    }
    // DISTINCT in SQL, and the method on all columns, are the same.
    return node instanceof Distinct
        ? Digest.of("Deduplicate", Digest.of("list", first.columns()))
        : expressions.ofFields(node);
  }

  private static List<Digest> columnsOf(
      LogicalPlan node, ExpressionDigests expressions, Digest origin) {
    List<Attribute> output = Scala.list(node.output());
    Map<ExprId, Digest> defined = new HashMap<>();
    if (node instanceof Expand expand) {
      for (int index = 0; index < output.size(); index++) {
        int position = index;
        Stream<Expression> choices =
            Scala.list(expand.projections()).stream().map(each -> each.apply(position));
        defined.put(
            output.get(index).exprId(), Digest.of("or", choices.map(expressions::of).toList()));
      }
    } else {
      for (Expression expression : Scala.list(node.expressions())) {
        if (expression instanceof Alias alias) {
          defined.put(alias.exprId(), expressions.of(alias));
        }
      }
    }
    List<Digest> columns = new ArrayList<>();
    Set<ExprId> made = new HashSet<>();
    for (Attribute column : output) {
      Digest known =
          defined.getOrDefault(column.exprId(), expressions.columns().get(column.exprId()));
      if (known == null) {
        made.add(column.exprId());
      }
      columns.add(known != null ? known : Digest.of("output " + made.size(), origin));
    }
    return columns;
  }

  private static Optional<String> kindOfState(LogicalPlan node, boolean joinsStreams) {
    String name = node.nodeName();
    if (node instanceof Aggregate) {
      return Optional.of(StatefulOperator.AGGREGATION);
    }
    if (node instanceof Distinct || name.startsWith("Deduplicate")) {
      return Optional.of("deduplication");
    }
    if (joinsStreams) {
      return Optional.of(StatefulOperator.JOIN);
    }
    if (name.equals("GlobalLimit")) {
      return Optional.of("limit");
    }
    return name.contains("WithState") ? Optional.of("stateful function") : Optional.empty();
  }
}
