package io.sluice.provenance;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * An operator that keeps state between a stream's batches. Spark's optimizer lays that state out,
 * so it also depends on the projections and filters above the operator.
 *
 * @param input which rows reach it
 * @param outerJoins those above it, which remove no row until a filter makes them inner ones
 */
record StatefulOperator(
    String kind, Digest keys, List<Slot> values, Digest input, List<OuterJoin> outerJoins) {
  static final String AGGREGATION = "aggregation";
  static final String JOIN = "join of two streams";

  /**
   * A value in the state. Spark leaves it out unless something above needs it.
   *
   * @param side the input of a join that it comes from
   */
  record Slot(String name, Digest value, int side) {}

  /** A join to a table, with the test that it would be as an inner join. */
  record OuterJoin(Digest table, Digest test) {}

  StatefulOperator under(OuterJoin join) {
    List<OuterJoin> joins = Stream.concat(outerJoins.stream(), Stream.of(join)).toList();
    return new StatefulOperator(kind, keys, values, input, joins);
  }

  /** Spark makes an inner join of an outer one if a test refuses its table's NULLs. */
  StatefulOperator withoutNullsIn(Digest test) {
    StatefulOperator result = this;
    for (OuterJoin join : outerJoins) {
      if (join.table().needs().stream().anyMatch(test.needs()::contains)) {
        result = result.under(join.test());
      }
    }
    return result;
  }

  /** What a digest needs if it takes a field out of this value. */
  static String fieldsOf(Digest struct) {
    return "field " + struct.hash();
  }

  /**
   * Spark moves a test of an aggregation's keys below it, and any test into or below a join. It
   * also infers such tests from those of a joined table.
   */
  StatefulOperator under(Digest test) {
    if (!(kind.equals(AGGREGATION) || kind.equals(JOIN))
        || test.needs().stream().anyMatch(part -> part.startsWith(AGGREGATION))
        || test.needs().stream().filter(PlanDigests::isRead).noneMatch(input.needs()::contains)) {
      return this;
    }
    return slotsIn(test.needs()).stream().map(Slot::side).distinct().count() > 1
        ? new StatefulOperator(kind, Digest.of("and", keys, test), values, input, outerJoins)
        : new StatefulOperator(kind, keys, values, Digest.of("and", input, test), outerJoins);
  }

  /**
   * The operator, once the whole query is known.
   *
   * @param needed by the whole query
   * @param unfiltered by all but its filters
   * @param projections what the columns of each projection need
   */
  QueryFingerprint.Operator finish(
      Set<String> needed, Set<String> unfiltered, List<Set<String>> projections) {
    List<Slot> kept = values.stream().filter(slot -> needed.contains(slot.name())).toList();
    Digest layout =
        kind.equals(JOIN) ? columnsOf(kept, needed, unfiltered) : ordersOf(kept, projections);
    return new QueryFingerprint.Operator(
        kind,
        keys.hash(),
        layout.hash(),
        input.hash(),
        PlanDigests.positionsOf(PlanDigests.LOOKUP, Digest.of("state", keys, layout, input)));
  }

  /** Spark may merge any projection that has all the aggregates into it, and store them so. */
  private Digest ordersOf(List<Slot> kept, List<Set<String>> projections) {
    List<Digest> own = valuesOf(kept);
    Set<Digest> orders = new LinkedHashSet<>(List.of(Digest.of("order", own)));
    for (Set<String> projection : projections) {
      List<Digest> order = valuesOf(slotsIn(projection).stream().filter(kept::contains).toList());
      if (order.size() == own.size()) {
        orders.add(Digest.of("order", order));
      }
    }
    return Digest.of("orders", List.copyOf(orders));
  }

  /** Spark may store only the fields that are used, and no column that only a filter uses. */
  private static Digest columnsOf(List<Slot> kept, Set<String> needed, Set<String> unfiltered) {
    List<Digest> parts = new ArrayList<>();
    for (Slot slot : kept) {
      String fields = fieldsOf(slot.value());
      List<Object> use =
          List.of(
              unfiltered.contains(slot.name()),
              needed.stream().filter(part -> part.startsWith(fields)).toList());
      parts.add(Digest.of(use.toString(), slot.value()));
    }
    return Digest.of("columns", parts);
  }

  private List<Slot> slotsIn(Set<String> needs) {
    return needs.stream()
        .flatMap(part -> values.stream().filter(slot -> slot.name().equals(part)))
        .toList();
  }

  private static List<Digest> valuesOf(List<Slot> slots) {
    return slots.stream().map(Slot::value).distinct().toList();
  }
}
