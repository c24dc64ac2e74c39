package io.sluice.load;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Finds the tables that a statement reads by name. It follows only the shape of FROM clauses, since
 * loading Spark's parser would take longer than checking a whole pipeline. A name that it misses is
 * unknown to Spark too, so no node ever reads a table without waiting for it.
 */
public final class SqlTables {
  private static final String PART = "(?:[\\p{L}\\p{N}_]++|'++)";
  private static final Pattern ONE_PART = Pattern.compile(PART);
  private static final Pattern TOKEN =
      Pattern.compile("%s(?:\\s*+\\.\\s*+%s)*+|\\S".formatted(PART, PART));
  private static final Set<String> CLAUSES =
      words(
          "where group having order limit offset union intersect except minus window cluster"
              + " distribute sort qualify select");
  private static final Set<String> BEFORE_TABLE =
      words("( as union all distinct intersect except minus");
  private static final Set<String> NO_ALIAS =
      words(
          "on using join inner left right full cross natural semi anti lateral pivot unpivot"
              + " watermark");
  private static final Set<String> MODIFIERS =
      words("version timestamp system_version system_time for with tablesample");
  private static final Set<String> AFTER_MODIFIER =
      words("as ( version timestamp system_version system_time");

  private static final Pattern IN_INTERVAL =
      Pattern.compile(
          "[-+]|'+|[\\d.]+|to|(year|month|week|day|hour|minute|(milli|micro)?second)s?");

  private final List<Token> tokens = new ArrayList<>();
  private final Deque<Scope> scopes = new ArrayDeque<>(List.of(new Scope()));
  private final List<Mention> mentions = new ArrayList<>();

  /** How many of the open scopes define each common table expression. */
  private final Map<String, Integer> definitions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /**
   * One table's name in the text.
   *
   * @param aliasAt where its alias is, or would go: after a watermark
   * @param hasModifier it is followed by a version, options or a sample, which need the table
   *     itself
   */
  public record Mention(
      List<String> name,
      int start,
      int end,
      int aliasAt,
      boolean hasAlias,
      boolean hasModifier,
      boolean isStream) {}

  /** The word is the text in lower case, and so no keyword if it is quoted or dotted. */
  record Token(String word, List<String> name, int start, int end) {}

  /** What is known inside one pair of parentheses. */
  private static final class Scope {
    private final Set<String> locals = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private Optional<String> defining = Optional.empty();
    private boolean isQuery;
    private boolean inWith;
    private boolean isRecursive;
    private boolean inFrom;
    private boolean inValues;
    private boolean expectsTable;
    private boolean isStream;
  }

  private SqlTables(String sql) {
    String mask = SqlMask.of(sql);
    Matcher found = TOKEN.matcher(mask);
    Matcher part = ONE_PART.matcher(mask);
    while (found.find()) {
      List<String> name = new ArrayList<>(1);
      boolean isName = true;
      for (part.region(found.start(), found.end()); part.find(); ) {
        String text = sql.substring(part.start(), part.end());
        isName &=
            text.charAt(0) != '\''
                && text.charAt(0) != '"'
                && !StringUtils.containsOnly(text, "0123456789");
        name.add(unquoted(text));
      }
      tokens.add(
          new Token(
              found.group().toLowerCase(Locale.ROOT),
              isName ? List.copyOf(name) : List.of(),
              found.start(),
              found.end()));
    }
  }

  /** Leaves out the statement's own common table expressions, and the runner's placeholders. */
  public static List<Mention> in(String statement) {
    return new SqlTables(statement).scan();
  }

  private List<Mention> scan() {
    for (int index = 0; index < tokens.size(); index++) {
      read(index);
    }
    return List.copyOf(mentions);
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

  /** Whether the text after a table starts with an alias for it. */
  static boolean startsWithAlias(String rest) {
    return new SqlTables(rest).isAlias(0);
  }

  /** The name in {@code CREATE TEMPORARY VIEW}. */
  public static Optional<String> createdView(String statement) {
    if (!statement.toLowerCase(Locale.ROOT).contains("create")) {
      return Optional.empty();
    }
    SqlTables scan = new SqlTables(statement);
    return IntStream.range(1, Math.min(scan.tokens.size() - 1, 6))
        .filter(
            index ->
                scan.word(0).equals("create")
                    && scan.word(index - 1).startsWith("temp")
                    && scan.word(index).equals("view"))
        .boxed()
        .flatMap(index -> scan.tokens.get(index + 1).name().stream())
        .findFirst();
  }

  /** The statement with other SQL for some tables. Each keeps a name for its columns to go by. */
  public static String replace(String statement, Function<Mention, Optional<String>> replacement) {
    SqlTables scan = new SqlTables(statement);
    return new SqlRewrite(scan.tokens, scan.scan()).apply(statement, replacement);
  }

  private void read(int index) {
    Scope scope = scopes.element();
    String word = word(index);
    boolean expected = scope.expectsTable;
    scope.expectsTable = false;
    if (word.equals("(")) {
      Scope inner = new Scope();
      inner.expectsTable = expected;
      inner.isStream = expected && word(index - 1).equals("stream");
      scopes.push(inner);
    } else if (word.equals(")")) {
      close(index);
    } else if (word.equals("with") && !scope.inFrom && !scope.isQuery) {
      scope.inWith = true;
      scope.isRecursive = word(index + 1).equals("recursive");
      define(scope, index + (scope.isRecursive ? 2 : 1));
    } else if (word.equals(",")) {
      scope.expectsTable = scope.inFrom;
      if (scope.inWith) {
        define(scope, index + 1);
      }
    } else if (!readKeyword(index, scope, expected) && expected) {
      readTable(index, scope);
    }
  }

  private boolean readKeyword(int index, Scope scope, boolean expected) {
    String word = word(index);
    if (word.equals("select")
        || (!expected && CLAUSES.contains(word))
        || (word.equals("|") && word(index + 1).equals(">"))
        || (word.equals("lateral") && word(index + 1).equals("view"))) {
      scope.isQuery |= word.equals("select");
      scope.inWith = false;
      scope.inFrom = false;
      scope.inValues = false;
    } else if (word.equals("join") || (word.equals("from") && startsFrom(index, scope))) {
      scope.inWith = false;
      scope.inFrom = true;
      scope.expectsTable = true;
    } else if (word.equals("table")
        && (index == 0
            || BEFORE_TABLE.contains(word(index - 1))
            || (scope.inWith && word(index - 1).equals(")")))) {
      scope.expectsTable = true;
    } else if (word.equals("values") && expected) {
      scope.inValues = scope.inFrom;
      scope.inFrom = false;
    } else if (word.equals("as") && scope.inValues) {
      scope.inValues = false;
      scope.inFrom = true;
    } else {
      return false;
    }
    return true;
  }

  /** Not the FROM of {@code extract}, {@code trim}, {@code substring} or {@code IS DISTINCT}. */
  private boolean startsFrom(int index, Scope scope) {
    boolean compares =
        word(index - 1).equals("distinct") && Set.of("is", "not").contains(word(index - 2));
    boolean leads =
        index == 0
            || scope.inWith
            || (word(index - 1).equals("(") && !word(index - 2).equals("trim"));
    return !compares && (scope.isQuery || leads);
  }

  private void readTable(int index, Scope scope) {
    Token token = tokens.get(index);
    String next = word(index + 1);
    if (token.word().equals("stream") && (next.equals("(") || isAlias(index + 1))) {
      scope.expectsTable = true;
    } else if (!token.name().isEmpty() && !next.equals("(") && !isLocal(token.name())) {
      // The keyword STREAM and its parentheses go with the name.
      int first =
          scope.isStream && next.equals(")")
              ? index - 2
              : index - (word(index - 1).equals("stream") ? 1 : 0);
      int last = first == index - 2 ? index + 1 : index;
      int beforeAlias = endOfWatermark(last);
      mentions.add(
          new Mention(
              token.name(),
              tokens.get(first).start(),
              tokens.get(last).end(),
              tokens.get(beforeAlias).end(),
              isAlias(beforeAlias + 1)
                  || word(index - 1).equals("table")
                  || word(index - 2).equals("table"),
              next.equals("@")
                  || (MODIFIERS.contains(next) && AFTER_MODIFIER.contains(word(index + 2))),
              scope.isStream || first < index));
    }
  }

  /** The last token of {@code WATERMARK time DELAY OF INTERVAL 1 MINUTE}, if one follows. */
  private int endOfWatermark(int table) {
    int end = table;
    if (word(table + 1).equals("watermark")) {
      while (end + 1 < tokens.size()
          && (end == table || !word(end + 1).equals("watermark"))
          && !(word(end).equals("interval") && word(end - 1).equals("of"))) {
        end++;
      }
      while (IN_INTERVAL.matcher(word(end + 1)).matches()) {
        end++;
      }
    }
    return end;
  }

  private boolean isAlias(int index) {
    return index < tokens.size()
        && !tokens.get(index).name().isEmpty()
        && !CLAUSES.contains(word(index))
        && !NO_ALIAS.contains(word(index));
  }

  /** A common table expression hides a table only after its own query, unless it is recursive. */
  private void define(Scope scope, int index) {
    scope.defining =
        index < tokens.size() ? tokens.get(index).name().stream().findFirst() : Optional.empty();
    scope.defining.filter(name -> scope.isRecursive).ifPresent(name -> addLocal(scope, name));
  }

  private void close(int index) {
    Scope inner = scopes.element();
    if (scopes.size() > 1) {
      scopes.pop().locals.forEach(name -> definitions.merge(name, -1, Integer::sum));
    }
    Scope outer = scopes.element();
    boolean listsColumns =
        !inner.isQuery && (word(index + 1).equals("as") || word(index + 1).equals("("));
    if (!listsColumns) {
      outer.defining.ifPresent(name -> addLocal(outer, name));
    }
  }

  private void addLocal(Scope scope, String name) {
    if (scope.locals.add(name)) {
      definitions.merge(name, 1, Integer::sum);
    }
  }

  private boolean isLocal(List<String> name) {
    return name.size() == 1
        && (name.get(0).startsWith("{") || definitions.getOrDefault(name.get(0), 0) > 0);
  }

  private String word(int index) {
    return index >= 0 && index < tokens.size() ? tokens.get(index).word() : "";
  }

  private static String unquoted(String part) {
    return part.length() > 1 && part.startsWith("`")
        ? part.substring(1, part.length() - 1).replace("``", "`")
        : part;
  }

  private static Set<String> words(String text) {
    return Set.of(text.split(" ", -1));
  }
}
