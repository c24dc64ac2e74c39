package io.sluice.expr.sql;

import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.tree.TerminalNode;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.CtesContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionCallContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionNameContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.FunctionTableSubqueryArgumentContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.IdentifierReferenceContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.MultipartIdentifierContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.NamedQueryContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.RelationPrimaryContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.StreamTableNameContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.TableAliasContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.TableContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.WatermarkClauseContext;

/**
 * Finds the tables that a statement reads by name. A name that it misses is unknown to Spark too,
 * so no node ever reads a table without waiting for it.
 */
public final class SqlTables {
  private static final Pattern MAY_READ = Pattern.compile("(?i)FROM|JOIN|TABLE");
  private static final String EVENT_LOG = "EVENT_LOG";
  private static final Pattern VIEW_HEAD =
      Pattern.compile(
          "(?i) *CREATE +(OR +REPLACE +)?(GLOBAL +)?TEMP(ORARY)? +VIEW *([\\p{L}\\p{N}_]+|'+)");

  /** Spark would take {@code t WHERE (a)} for an alias with a column, and so drop the filter. */
  private static final Set<String> CLAUSES = Set.of("WHERE", "HAVING", "LIMIT", "OFFSET", "SELECT");

  private final Map<String, List<NamedQueryContext>> commonTables =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final SqlParseTree tree;
  private final String sql;

  /**
   * One table's name in the text.
   *
   * @param aliasAt where its alias is, or would go: after a watermark
   * @param hasModifier it is followed by a version, options or a sample, which need the table
   *     itself
   * @param needsQualifier its last part alone would mean a common table expression
   */
  public record Mention(
      List<String> name,
      int start,
      int end,
      int aliasAt,
      boolean hasAlias,
      boolean hasModifier,
      boolean isStream,
      boolean needsQualifier) {}

  private SqlTables(String sql) {
    this.sql = sql;
    this.tree = new SqlParseTree(sql);
    for (NamedQueryContext table : tree.commonTables()) {
      commonTables.computeIfAbsent(nameOf(table.getStart()), first -> new ArrayList<>()).add(table);
    }
  }

  /** Leaves out the statement's own common table expressions, and the runner's placeholders. */
  public static List<Mention> in(String statement) {
    if (!MAY_READ.matcher(statement).find()) {
      return List.of();
    }
    SqlTables tables = new SqlTables(statement);
    Map<Integer, Mention> byStart = new TreeMap<>();
    for (MultipartIdentifierContext name : tables.tree.names()) {
      tables.mention(name).ifPresent(table -> byStart.put(table.start(), table));
    }
    return List.copyOf(byStart.values());
  }

  /** The same for a step, without the views that its earlier statements create. */
  public static List<Mention> in(List<String> statements) {
    Set<String> views = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    List<Mention> all = new ArrayList<>();
    for (int index = 0; index < statements.size(); index++) {
      String statement = statements.get(index);
      in(statement).stream()
          .filter(table -> table.name().size() > 1 || !views.contains(table.name().get(0)))
          .forEach(all::add);
      if (index + 1 < statements.size()) {
        createdView(statement).ifPresent(views::add);
      }
    }
    return all;
  }

  /** The name in {@code CREATE TEMPORARY VIEW}. */
  public static Optional<String> createdView(String statement) {
    Matcher head = VIEW_HEAD.matcher(SqlMask.of(statement));
    return head.lookingAt()
        ? Optional.of(Names.unquoted(statement.substring(head.start(4), head.end(4))))
        : Optional.empty();
  }

  /** The statement with other SQL for some tables. Each keeps a name for its columns to go by. */
  public static String replace(String statement, Function<Mention, Optional<String>> replacement) {
    return new SqlRewrite(statement, in(statement)).apply(replacement);
  }

  /** The statement with a relation in the place of each {@code event_log(...)} that it reads. */
  public static String replaceEventLog(String statement, Supplier<String> relation) {
    if (!statement.toUpperCase(Locale.ROOT).contains(EVENT_LOG)) {
      return statement;
    }
    SqlEdits edits = new SqlEdits();
    for (FunctionNameContext name : new SqlParseTree(statement).functions()) {
      ParserRuleContext call = name.getParent();
      if (isEventLog(call) && call.exception == null) {
        // In some versions of the grammar the alias is part of the call.
        int end =
            call.children.stream()
                .filter(part -> part instanceof TerminalNode && part.getText().equals(")"))
                .mapToInt(part -> ((TerminalNode) part).getSymbol().getStopIndex() + 1)
                .findFirst()
                .orElseThrow();
        edits.put(name.getStart().getStartIndex(), end, relation.get());
      }
    }
    return edits.applyTo(statement);
  }

  /** {@code event_log(TABLE(t))} does not read t. */
  private static boolean namesEventLog(ParserRuleContext argument) {
    ParserRuleContext outer = argument;
    while (outer != null && outer.getRuleContext(FunctionNameContext.class, 0) == null) {
      outer = outer.getParent();
    }
    return outer != null && isEventLog(outer);
  }

  /** The class of a table function's call differs between Spark's versions. */
  private static boolean isEventLog(ParserRuleContext call) {
    return !(call instanceof FunctionCallContext)
        && call.getChild(0) instanceof FunctionNameContext name
        && name.getText().equals(EVENT_LOG);
  }

  private Optional<Mention> mention(MultipartIdentifierContext written) {
    ParserRuleContext reference =
        written.getParent() instanceof IdentifierReferenceContext outer ? outer : written;
    ParserRuleContext relation = reference.getParent();
    if (relation instanceof FunctionTableSubqueryArgumentContext && namesEventLog(relation)) {
      return Optional.empty();
    }
    boolean isStream = relation instanceof StreamTableNameContext;
    boolean takesAlias = isStream || relation instanceof RelationPrimaryContext;
    if (!takesAlias
        && !(relation instanceof TableContext)
        && !(relation instanceof FunctionTableSubqueryArgumentContext)) {
      return Optional.empty();
    }
    List<String> name = written.parts.stream().map(part -> nameOf(part.getStart())).toList();
    int start = (isStream ? relation : written).getStart().getStartIndex();
    boolean isCommon = isCommonTable(name.get(name.size() - 1), start);
    if ((isCommon && name.size() == 1) || name.get(0).startsWith("{") || !isPlain(written)) {
      return Optional.empty();
    }
    int end =
        relation instanceof StreamTableNameContext stream && stream.RIGHT_PAREN() != null
            ? stream.RIGHT_PAREN().getSymbol().getStopIndex() + 1
            : endOf(written);
    int aliasAt = end;
    boolean hasAlias = !takesAlias || relation.exception != null;
    boolean hasModifier = false;
    for (ParserRuleContext clause : relation.getRuleContexts(ParserRuleContext.class)) {
      if (clause instanceof TableAliasContext alias) {
        hasAlias |= alias.getChildCount() > 0 && !isClause(alias);
      } else if (takesAlias && !clause.equals(reference)) {
        hasModifier |= end == endOf(written) && !(clause instanceof WatermarkClauseContext);
        aliasAt = Math.max(aliasAt, endOf(clause));
      }
    }
    return Optional.of(
        new Mention(name, start, end, aliasAt, hasAlias, hasModifier, isStream, isCommon));
  }

  /** A table may well be called limit or offset. */
  private static boolean isClause(TableAliasContext alias) {
    String word = alias.getStart().getText();
    return CLAUSES.contains(word)
        && (alias.identifierList() != null || !(word.equals("LIMIT") || word.equals("OFFSET")));
  }

  /** Neither {@code IDENTIFIER('a')} nor {@code a-b}, nor a piece of {@code STREAM f()}. */
  private boolean isPlain(MultipartIdentifierContext name) {
    return name.parts.stream().allMatch(part -> part.getStart().equals(part.getStop()))
        && (tree.isValid()
            || !(name.getText().equals("STREAM") || sql.startsWith("(", endOf(name))));
  }

  /** One hides a table only after its own query, unless it is recursive. */
  private boolean isCommonTable(String name, int offset) {
    for (NamedQueryContext table : commonTables.getOrDefault(name, List.of())) {
      boolean isRecursive = table.getParent() instanceof CtesContext all && all.RECURSIVE() != null;
      if (offset >= (isRecursive ? table.getStart().getStartIndex() : endOf(table))
          && (!tree.isValid() || offset < endOf(table.getParent().getParent()))) {
        return true;
      }
    }
    return false;
  }

  private String nameOf(Token token) {
    return Names.unquoted(sql.substring(token.getStartIndex(), token.getStopIndex() + 1));
  }

  private static int endOf(ParserRuleContext rule) {
    return rule.getStop().getStopIndex() + 1;
  }
}
