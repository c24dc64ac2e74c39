package io.sluice.expr.sql;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The functions that Databricks has and some Spark 4 lacks. Names are in lower case. */
public final class DatabricksFunctions {
  /** What to do about one that is refused. */
  public static final String REMEDY =
      "Write the query without it, or register a function of that name in the Spark session.";

  private static final Map<String, String> SYNONYMS =
      Map.of("iff", "if", "charindex", "locate", "getdate", "now");

  private static final List<String> FAMILIES =
      List.of("ai_ h3_ st_ ip_ try_ip_ tuple_ vector_ time_from_ time_to_ zstd_ read_".split(" "));

  private static final Set<String> OTHERS =
      Set.of(
          """
          agg bit_reverse cloud_files cloud_files_state current_metastore current_recipient \
          current_version http_request is_account_group_member is_member list_secrets \
          match_recognize measure remote_query schema_of_json_agg secret to_geography to_geometry \
          try_secret try_to_geography try_to_geometry try_zstd_decompress\
          """
              .split(" "));

  private DatabricksFunctions() {}

  /** Spark's name for the same function. */
  static Optional<String> synonymOf(String name) {
    return Optional.ofNullable(SYNONYMS.get(name));
  }

  /** Whether nothing of Spark's can stand for it. */
  public static boolean isForeign(String name) {
    String key = name.toLowerCase(Locale.ROOT);
    return OTHERS.contains(key)
        || (!key.contains(".") && FAMILIES.stream().anyMatch(key::startsWith));
  }

  /** The sentence for one that is refused, without its end. */
  public static String problem(String name) {
    return name.contains(".")
        ? "no catalog here has the function %s(), which Unity Catalog would supply".formatted(name)
        : "this version does not support Databricks' %s() here".formatted(name);
  }

  /**
   * The foreign ones that a statement calls, and those named with a catalog, each with the offset
   * of its first call.
   */
  public static Map<String, Integer> foreignIn(String statement) {
    Map<String, Integer> calls = new LinkedHashMap<>();
    List<SqlLexer.Token> tokens = new ArrayList<>();
    SqlLexer.scan(statement, tokens::add);
    for (int end = 1; end < tokens.size(); end++) {
      if (!tokens.get(end).is("(")) {
        continue;
      }
      boolean hasCatalog = end >= 5 && tokens.get(end - 2).is(".") && tokens.get(end - 4).is(".");
      List<SqlLexer.Token> name = tokens.subList(end - (hasCatalog ? 5 : 1), end);
      String text = name.stream().map(SqlLexer.Token::text).collect(Collectors.joining());
      if (hasCatalog || isForeign(text)) {
        calls.putIfAbsent(text.toLowerCase(Locale.ROOT), name.get(0).start());
      }
    }
    if (calls.isEmpty()) {
      return calls;
    }
    // A name before a parenthesis may also be that of a common table expression, or an alias.
    SqlParseTree tree = new SqlParseTree(statement);
    if (tree.isValid()) {
      calls.keySet().retainAll(namesIn(tree).toList());
    }
    return calls;
  }

  static Stream<String> namesIn(SqlParseTree tree) {
    return tree.functions().stream().map(name -> name.getText().toLowerCase(Locale.ROOT));
  }
}
