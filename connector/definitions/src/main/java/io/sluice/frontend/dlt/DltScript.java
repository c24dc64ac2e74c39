package io.sluice.frontend.dlt;

import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.frontend.dlt.DltDataset.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reads the statements of a SQL pipeline. It parses their heads, and keeps their queries as text.
 */
final class DltScript {
  private static final String[] CHANGES = {"AUTO CDC", "APPLY CHANGES"};
  static final String[] QUERY = {"SELECT", "WITH", "FROM", "VALUES", "TABLE", "("};

  private final DltDeclared declared = new DltDeclared();
  private final Map<String, String> set = new HashMap<>();
  private final DltVariables variables;
  private final IdleClauses idle;
  private final Problems problems;
  private DltScope scope = DltScope.START;

  /** What a statement says of a flow before its query. */
  private record Head(Optional<String> name, Optional<Yaml.Text> comment, Location start) {}

  DltScript(DltVariables variables, IdleClauses idle, Problems problems) {
    this.variables = variables;
    this.idle = idle;
    this.problems = problems;
  }

  DltDeclared declared() {
    return declared;
  }

  DltScope scope() {
    return scope;
  }

  /** The cells of one file, where SET and USE end. */
  void read(List<Yaml.Text> cells) {
    scope = DltScope.START;
    set.clear();
    cells.forEach(this::readCell);
  }

  void readCell(Yaml.Text cell) {
    try {
      SqlTokens.of(cell).statements().forEach(this::readOrReport);
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
      declared.noteRefused();
    }
  }

  private void readOrReport(SqlTokens written) {
    int earlier = problems.count();
    try {
      problems.budget().spend(written.list().size() + scope.settings().size(), written.location());
      variables.expand(written.ahead(0), set).ifPresent(this::statement);
    } catch (SqlMistake mistake) {
      mistake.reportTo(problems);
    }
    if (problems.count() > earlier) {
      written.list().forEach(token -> declared.noteRefused(token.value()));
    }
  }

  private void statement(SqlTokens sql) {
    SqlLimits.check(sql.text());
    Location start = sql.location();
    if (sql.accept("USE CATALOG", "SET CATALOG")) {
      boolean isString = sql.at(SqlLexer.Kind.STRING);
      scope = scope.inCatalog(isString ? sql.string("a catalog").text() : sql.name("a catalog"));
    } else if (sql.accept("USE SCHEMA", "USE DATABASE", "USE NAMESPACE", "USE")) {
      scope = scope.inSchema(name(sql, "a schema", 2));
    } else if (sql.accept("SET TIME ZONE")) {
      scope = scope.with(variables.entry("spark.sql.session.timeZone", sql.string("a time zone")));
    } else if (sql.accept("SET")) {
      set(sql, start);
    } else if (sql.accept(CHANGES)) {
      declared.add(changes(sql, unnamed(start)));
    } else if (sql.accept("CREATE OR REFRESH", "CREATE OR REPLACE", "CREATE")) {
      if (sql.accept("FLOW")) {
        declared.add(flow(sql, start));
      } else {
        dataset(sql, start);
      }
    } else {
      String first =
          sql.at(SqlLexer.Kind.STRING) ? "a string" : "'" + sql.take("a statement").text() + "'";
      throw new SqlMistake(
          start,
          "a pipeline cannot have a statement that starts with " + first,
          "Its statements are CREATE, APPLY CHANGES, SET and USE. Take any other out of its"
              + " sources.");
    }
    sql.expectEnd("the end of the statement");
  }

  private void set(SqlTokens sql, Location start) {
    if (sql.atAny("VAR", "VARIABLE") && sql.ahead(1).atName()) {
      throw SqlMistake.unsupported(
          start, "session variables", "Write SET key = value, and use it as ${key}.");
    }
    String key = DltVariables.unquoted(sql.until(ahead -> ahead.at("=")).flat());
    if (key.contains(" ")) {
      throw new SqlMistake(start, "SET has no key", "Write SET key = value.");
    }
    if (!sql.accept("=")) {
      idle.add(start, "SET without a value");
      return;
    }
    String value = query(sql.rest()).flat();
    set.put(key, value);
    Yaml.Entry setting = variables.entry(key, new Yaml.Text(DltVariables.unquoted(value), start));
    if (idle.isSparkSetting(setting)) {
      scope = scope.with(setting);
    }
  }

  private void dataset(SqlTokens sql, Location start) {
    boolean isPrivate = sql.accept("PRIVATE", "TEMPORARY", "TEMP");
    Kind kind = kind(sql, isPrivate);
    boolean isHidden = isPrivate || kind == Kind.TEMPORARY_VIEW;
    sql.accept("IF NOT EXISTS");
    List<String> written = DltScope.withoutLive(name(sql, "a name", 3));
    DltDataset dataset =
        new DltDataset(
            kind,
            DltDeclared.nameOf(written, isHidden, scope, start),
            isHidden,
            start,
            DltDeclaration.read(sql, kind, idle, problems));
    Optional<DltFlow> own = Optional.empty();
    if (kind == Kind.STREAMING_TABLE && sql.accept("FLOW")) {
      own = Optional.of(inlineFlow(sql, written, start));
    } else if (sql.accept("AS") || sql.atAny(QUERY)) {
      own = Optional.of(appending(sql, unnamed(start), written, false));
    } else if (kind != Kind.STREAMING_TABLE || !sql.isEmpty()) {
      throw sql.expected("a clause such as COMMENT or TBLPROPERTIES, or AS and a query");
    }
    declared.add(dataset, own);
  }

  private static Kind kind(SqlTokens sql, boolean isPrivate) {
    if (sql.accept("STREAMING TABLE", "STREAMING LIVE TABLE", "INCREMENTAL LIVE TABLE")) {
      return Kind.STREAMING_TABLE;
    }
    if (sql.accept("MATERIALIZED VIEW", "LIVE TABLE")) {
      return Kind.MATERIALIZED_VIEW;
    }
    if (sql.accept("LIVE VIEW", "STREAMING LIVE VIEW", "INCREMENTAL LIVE VIEW", "STREAMING VIEW")) {
      return Kind.TEMPORARY_VIEW;
    }
    if (sql.accept("VIEW")) {
      return isPrivate ? Kind.TEMPORARY_VIEW : Kind.VIEW;
    }
    throw sql.expected("STREAMING TABLE, MATERIALIZED VIEW, VIEW or FLOW");
  }

  private DltFlow inlineFlow(SqlTokens sql, List<String> target, Location start) {
    if (sql.accept(CHANGES)) {
      boolean once = sql.accept("ONCE");
      return merging(sql, unnamed(start), target, once);
    }
    sql.expect("INSERT");
    boolean once = sql.accept("ONCE");
    sql.expect("BY NAME");
    return appending(sql, unnamed(start), target, once);
  }

  private DltFlow flow(SqlTokens sql, Location start) {
    Optional<String> name = Optional.of(name(sql, "a flow's name", 1).get(0));
    Optional<Yaml.Text> comment =
        sql.accept("COMMENT") ? Optional.of(sql.string("a comment")) : Optional.empty();
    Head head = new Head(name, comment, start);
    sql.expect("AS");
    if (sql.accept(CHANGES)) {
      return changes(sql, head);
    }
    if (!sql.accept("INSERT")) {
      throw sql.expected("INSERT INTO or AUTO CDC INTO");
    }
    boolean once = once(sql);
    sql.accept("TABLE");
    List<String> target = name(sql, "a streaming table", 3);
    if (!sql.accept("BY NAME")) {
      throw new SqlMistake(
          sql.location(),
          "a flow inserts by name, and must say so",
          "Write INSERT INTO %s BY NAME before the query.".formatted(String.join(".", target)));
    }
    return appending(sql, head, target, once);
  }

  private DltFlow changes(SqlTokens sql, Head head) {
    boolean once = once(sql);
    return merging(sql, head, name(sql, "a streaming table", 3), once);
  }

  private static Head unnamed(Location start) {
    return new Head(Optional.empty(), Optional.empty(), start);
  }

  /** Reads INTO, with ONCE before or after it. A table may be named once too. */
  private static boolean once(SqlTokens sql) {
    boolean before = sql.accept("ONCE");
    sql.expect("INTO");
    return before || (!sql.atAny("ONCE BY NAME", "ONCE FROM", "ONCE .") && sql.accept("ONCE"));
  }

  private DltFlow appending(SqlTokens sql, Head head, List<String> target, boolean once) {
    if (!sql.atAny(QUERY)) {
      throw sql.expected("a query");
    }
    Yaml.Text query = query(sql.rest()).text();
    return new DltFlow(
        head.name, target, head.start, scope, head.comment, once, query, Optional.empty());
  }

  private DltFlow merging(SqlTokens sql, Head head, List<String> target, boolean once) {
    DltChanges changes = new DltChanges(query(sql.rest()), head.start);
    Optional<DltChanges.Merge> merge = Optional.of(changes.merge());
    return new DltFlow(
        head.name, target, head.start, scope, head.comment, once, changes.query(), merge);
  }

  /** Refuses what Spark's parser would find only at run time, and explain badly. */
  private static SqlTokens query(SqlTokens query) {
    for (SqlTokens ahead = query.ahead(0); !ahead.isEmpty(); ahead.take("a token")) {
      if (ahead.atAny(
          "CREATE OR",
          "CREATE STREAMING",
          "CREATE LIVE",
          "CREATE MATERIALIZED",
          "CREATE TEMPORARY",
          "CREATE PRIVATE",
          "CREATE FLOW",
          "CREATE VIEW",
          "APPLY CHANGES INTO")) {
        throw new SqlMistake(
            ahead.location(),
            "a statement starts inside another",
            "End the one before it with ';'.");
      }
      if (ahead.atAny(";", "{")) {
        throw new SqlMistake(
            ahead.location(),
            "'%s' cannot stand here".formatted(ahead.take("a token").text()),
            "A variable is written ${key}, and holds a part of one statement.");
      }
    }
    return query;
  }

  private static List<String> identifier(SqlTokens sql, String what) {
    sql.expect("IDENTIFIER");
    SqlTokens argument = sql.group(what);
    List<SqlTokens> parts = List.of(argument);
    if (argument.accept("concat")) {
      parts = argument.group("the arguments").items();
      argument.expectEnd("')'");
    }
    StringBuilder text = new StringBuilder();
    parts.forEach(part -> text.append(part.constant(what).text()));
    SqlTokens written = SqlTokens.of(new Yaml.Text(text.toString(), argument.location()));
    List<String> name = written.dottedName(what);
    written.expectEnd("the end of the name");
    return name;
  }

  private static List<String> name(SqlTokens sql, String what, int mostParts) {
    Location start = sql.location();
    List<String> name = sql.at("IDENTIFIER (") ? identifier(sql, what) : sql.dottedName(what);
    return DltDeclared.checked(name, what, mostParts, start);
  }
}
