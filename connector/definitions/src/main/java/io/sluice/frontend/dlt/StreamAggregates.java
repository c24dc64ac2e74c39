package io.sluice.frontend.dlt;

import io.sluice.expr.sql.SqlLexer.Token;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells from a query's shape whether it aggregates a stream. It can miss one, as in a common table
 * expression beside the stream's; Spark then refuses to append, so no wrong row is written.
 */
final class StreamAggregates {
  private static final Pattern FUNCTION =
      Pattern.compile(
          "(?i)count|count_if|sum|avg|mean|min|max|min_by|max_by|approx_count_distinct|collect_list|collect_set|array_agg");

  /** A subquery goes by the offset of its parenthesis, and the query itself by this. */
  private static final int WHOLE = -1;

  private StreamAggregates() {}

  /** The streams are given by their offsets in the text. */
  static boolean occurIn(List<Token> query, List<Integer> streams) {
    Deque<Integer> parentheses = new ArrayDeque<>();
    Deque<Integer> subqueries = new ArrayDeque<>(List.of(WHOLE));
    Set<Integer> aggregating = new HashSet<>();
    for (int index = 0; index < query.size(); index++) {
      Token token = query.get(index);
      Token next = query.get(Math.min(index + 1, query.size() - 1));
      if (token.is("(")) {
        parentheses.push(token.start());
        if (Stream.of("SELECT", "WITH", "FROM").anyMatch(next::is)) {
          subqueries.push(token.start());
        }
      } else if (token.is(")") && subqueries.element().equals(parentheses.poll())) {
        int start = subqueries.pop();
        if (aggregating.contains(start)
            && streams.stream().anyMatch(stream -> start <= stream && stream < token.end())) {
          return true;
        }
      } else if ((token.is("GROUP") && next.is("BY"))
          || (next.is("(") && FUNCTION.matcher(token.text()).matches())) {
        aggregating.add(subqueries.element());
      }
    }
    return aggregating.contains(WHOLE) && !streams.isEmpty();
  }
}
