package io.sluice.load;

import io.sluice.load.SqlLexer.Token;
import java.util.List;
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

  private StreamAggregates() {}

  /** The streams are given by their offsets in the text. */
  static boolean occurIn(List<Token> query, List<Integer> streams) {
    for (int index = 0; index + 1 < query.size(); index++) {
      Token next = query.get(index + 1);
      if ((query.get(index).is("GROUP") && next.is("BY"))
          || (next.is("(") && FUNCTION.matcher(query.get(index).text()).matches())) {
        int opening = openingOfQuery(query, index);
        int start = opening < 0 ? 0 : query.get(opening).start();
        int end = opening < 0 ? Integer.MAX_VALUE : endOfGroup(query, opening);
        if (streams.stream().anyMatch(stream -> start <= stream && stream < end)) {
          return true;
        }
      }
    }
    return false;
  }

  /** The parenthesis of the innermost subquery around a token, or -1. */
  private static int openingOfQuery(List<Token> query, int inside) {
    int depth = 0;
    for (int index = inside - 1; index >= 0; index--) {
      depth += query.get(index).is(")") ? 1 : query.get(index).is("(") ? -1 : 0;
      if (depth < 0 && Stream.of("SELECT", "WITH", "FROM").anyMatch(query.get(index + 1)::is)) {
        return index;
      }
      depth = Math.max(depth, 0);
    }
    return -1;
  }

  private static int endOfGroup(List<Token> query, int opening) {
    int depth = 0;
    for (Token token : query.subList(opening, query.size())) {
      depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
      if (depth == 0) {
        return token.end();
      }
    }
    return Integer.MAX_VALUE;
  }
}
