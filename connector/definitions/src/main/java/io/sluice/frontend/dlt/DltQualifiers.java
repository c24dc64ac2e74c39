package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.SqlMistake;
import io.sluice.expr.sql.DottedName;
import io.sluice.expr.sql.SqlEdits;
import io.sluice.expr.sql.SqlLexer.Token;
import io.sluice.expr.sql.SqlTables;
import io.sluice.name.Names;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Keeps a column such as {@code LIVE.orders.id} with its table, which has only an alias to go by
 * once the query is rewritten. Unlike in a {@code SqlRewrite}, a table has several spellings here.
 */
final class DltQualifiers {
  private static final int MOST_PARTS = 3;

  /** By each end of each of its spellings, the tables' names. */
  private final Map<List<String>, Set<List<String>>> names = new HashMap<>();

  /** By a table's name, where each use of it can take an alias, if that is known. */
  private final Map<List<String>, List<Optional<Integer>>> aliasPlaces = new HashMap<>();

  /** The aliases and common table expressions that FROM clauses have. */
  private final Set<String> bareInFrom = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  private final List<DottedName> chains = new ArrayList<>();

  DltQualifiers(List<Token> tokens, List<SqlTables.Mention> mentions) {
    BitSet inFromAt = new BitSet();
    Deque<Boolean> outer = new ArrayDeque<>();
    boolean inFrom = false;
    for (Token token : tokens) {
      inFromAt.set(token.start(), inFrom);
      if (token.is("(")) {
        outer.push(inFrom);
      } else if (token.is(")") && !outer.isEmpty()) {
        inFrom = outer.pop();
      } else if (Stream.of("FROM", "JOIN", "SELECT", "WHERE", "BY").anyMatch(token::is)) {
        inFrom = token.is("FROM") || token.is("JOIN");
      }
    }
    for (DottedName name : DottedName.outside(mentions, tokens)) {
      if (name.tokens().size() > 1) {
        chains.add(name);
      } else if (inFromAt.get(name.start())) {
        bareInFrom.add(name.parts().get(0));
      }
    }
  }

  /**
   * A table that has no alias of its own.
   *
   * @param name the same for every spelling of it
   */
  void add(List<String> written, List<String> name, Optional<Integer> aliasAt) {
    List<String> key = SqlEdits.keyOf(name);
    aliasPlaces.computeIfAbsent(key, first -> new ArrayList<>()).add(aliasAt);
    for (List<String> spelling : List.of(SqlEdits.keyOf(written), key)) {
      for (int from = Math.max(0, spelling.size() - MOST_PARTS); from < spelling.size(); from++) {
        names
            .computeIfAbsent(spelling.subList(from, spelling.size()), first -> new HashSet<>())
            .add(key);
      }
    }
  }

  /** After the last {@link #add}. An alias replaces the one that its table has got so far. */
  void addTo(SqlEdits edits) {
    Map<String, DottedName> unqualified = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    chains.stream()
        .filter(column -> qualifierOf(column).isEmpty())
        .forEach(column -> unqualified.putIfAbsent(column.parts().get(0), column));
    Map<List<String>, String> aliases = new HashMap<>();
    for (DottedName column : chains) {
      List<String> qualifier = qualifierOf(column);
      if (qualifier.isEmpty()) {
        continue;
      }
      String last = qualifier.get(qualifier.size() - 1);
      int start = column.start();
      Token end = column.tokens().get(qualifier.size() - 1);
      if (namesOf(List.of(last)).size() < 2 && !bareInFrom.contains(last)) {
        edits.put(start, end.start(), "");
        continue;
      }
      // Only Spark's scopes would tell which table a column means that has just the shared name.
      if (unqualified.containsKey(last) || namesOf(qualifier).size() > 1) {
        throw unclear(unqualified.getOrDefault(last, column), last);
      }
      List<String> name = namesOf(qualifier).iterator().next();
      String own = String.join(".", qualifier);
      if (aliases.putIfAbsent(name, own) == null) {
        for (Optional<Integer> place : aliasPlaces.getOrDefault(name, List.of())) {
          edits.alias(place.orElseThrow(() -> unclear(column, last)), own);
        }
      }
      edits.put(start, end.end(), Names.quoted(aliases.getOrDefault(name, own)));
    }
  }

  private SqlMistake unclear(DottedName column, String last) {
    return new SqlMistake(
        column.tokens().get(0).location(),
        "more than one table here is named '%s', so '%s' is unclear"
            .formatted(last, String.join(".", column.parts())),
        "Give each an alias, and qualify the columns with those.");
  }

  /** The two or three parts that name a column's table; else none. */
  private List<String> qualifierOf(DottedName column) {
    return Stream.of(MOST_PARTS, 2)
        .filter(size -> size < column.parts().size())
        .map(size -> column.parts().subList(0, size))
        .filter(qualifier -> !namesOf(qualifier).isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  private Set<List<String>> namesOf(List<String> qualifier) {
    return names.getOrDefault(SqlEdits.keyOf(qualifier), Set.of());
  }
}
