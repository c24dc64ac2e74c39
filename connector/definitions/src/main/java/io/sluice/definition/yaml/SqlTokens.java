package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.expr.sql.SqlLexer.Kind;
import io.sluice.expr.sql.SqlLexer.Token;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A run of tokens that is read from the left. A phrase is words and symbols with spaces between
 * them. A method that does not find what it reads throws a {@link SqlMistake}.
 */
public final class SqlTokens {
  private final Yaml.Text source;
  private final List<Token> tokens;
  private final Location end;
  private int next;

  private SqlTokens(Yaml.Text source, List<Token> tokens, Location around) {
    this.source = source;
    this.tokens = tokens;
    this.end = tokens.isEmpty() ? around : tokens.get(tokens.size() - 1).location();
  }

  public static SqlTokens of(Yaml.Text source) {
    return new SqlTokens(source, tokensOf(source), source.location());
  }

  public boolean isEmpty() {
    return next == tokens.size();
  }

  /** Those that are still to be read. */
  public List<Token> list() {
    return tokens.subList(next, tokens.size());
  }

  public Location location() {
    return isEmpty() ? end : tokens.get(next).location();
  }

  /** Another reader, from so many tokens further on. */
  public SqlTokens ahead(int count) {
    return slice(Math.min(next + count, tokens.size()), tokens.size());
  }

  public boolean at(Kind kind) {
    return !isEmpty() && tokens.get(next).kind() == kind;
  }

  public boolean at(String phrase) {
    int index = next;
    for (String word : phrase.split(" ", -1)) {
      if (index == tokens.size() || !tokens.get(index++).is(word)) {
        return false;
      }
    }
    return true;
  }

  public boolean atAny(String... phrases) {
    return Arrays.stream(phrases).anyMatch(this::at);
  }

  public boolean atName() {
    return at(Kind.WORD) || at(Kind.QUOTED_NAME);
  }

  /** Reads the first of the phrases that comes next, if any does. */
  public boolean accept(String... phrases) {
    for (String phrase : phrases) {
      if (at(phrase)) {
        next += phrase.split(" ", -1).length;
        return true;
      }
    }
    return false;
  }

  /** For a clause that may stand only once. It notes where that is. */
  public boolean acceptOnce(String clause, Map<String, Location> seen) {
    if (at(clause) && seen.put(clause, location()) != null) {
      throw new SqlMistake(location(), clause + " is there twice", "Keep one.");
    }
    return accept(clause);
  }

  public void expect(String phrase) {
    if (!accept(phrase)) {
      throw expected(phrase);
    }
  }

  public void expectEnd(String what) {
    if (!isEmpty()) {
      throw expected(what);
    }
  }

  public SqlMistake expected(String what) {
    // A string may hold a password.
    String found =
        isEmpty()
            ? "nothing"
            : at(Kind.STRING) ? "a string" : "'%s'".formatted(tokens.get(next).text());
    return new SqlMistake(
        location(),
        "expected %s, but found %s".formatted(what, found),
        atAny("CREATE", "APPLY CHANGES")
            ? "End the statement before it with ';'."
            : "Correct the statement.");
  }

  public Token take(String what) {
    if (isEmpty()) {
      throw expected(what);
    }
    return tokens.get(next++);
  }

  public String name(String what) {
    if (!atName()) {
      throw expected(what);
    }
    return take(what).value();
  }

  public List<String> dottedName(String what) {
    List<String> parts = new ArrayList<>();
    do {
      parts.add(name(what));
    } while (accept("."));
    return parts;
  }

  /** Strings that follow each other are one. */
  public Yaml.Text string(String what) {
    Location start = location();
    if (!at(Kind.STRING)) {
      throw expected(what + " in quotes");
    }
    StringBuilder value = new StringBuilder();
    while (at(Kind.STRING)) {
      value.append(take(what).value());
    }
    return new Yaml.Text(value.toString(), start, Yaml.Trait.STRING);
  }

  /** A string, a number, true or false, which is all that is left. */
  public Yaml.Text constant(String what) {
    if (at(Kind.STRING)) {
      Yaml.Text first = string(what);
      StringBuilder value = new StringBuilder(first.text());
      while (accept("||")) {
        value.append((at(Kind.STRING) ? string(what) : constant(what)).text());
      }
      expectEnd("',' or ')' after " + what);
      return new Yaml.Text(value.toString(), first.location(), Yaml.Trait.STRING);
    }
    if (!flat().matches("(?i)true|false|-?[\\d.]+")) {
      throw expected("a string, a number, true or false as " + what);
    }
    Location start = location();
    return new Yaml.Text(rest().flat().toLowerCase(Locale.ROOT), start);
  }

  /** What stands between the next parenthesis and its partner. */
  public SqlTokens group(String what) {
    if (!at("(")) {
      throw expected(what + " in parentheses");
    }
    int opening = next;
    skip();
    return slice(opening + 1, next - 1);
  }

  /** Up to where the test first holds outside parentheses, or to the end. */
  public SqlTokens until(Predicate<SqlTokens> stops) {
    int start = next;
    while (!isEmpty() && !stops.test(this)) {
      skip();
    }
    return slice(start, next);
  }

  public SqlTokens rest() {
    return until(never -> false);
  }

  /** The rest, parted at its outer commas. */
  public List<SqlTokens> items() {
    List<SqlTokens> items = new ArrayList<>();
    while (!isEmpty()) {
      items.add(until(ahead -> ahead.at(",")));
      accept(",");
    }
    return items;
  }

  /** The rest, parted at every semicolon. Empty statements are left out. */
  public List<SqlTokens> statements() {
    List<SqlTokens> statements = new ArrayList<>();
    for (int index = next; index <= tokens.size(); index++) {
      if (index == tokens.size() || tokens.get(index).is(";")) {
        if (index > next) {
          statements.add(slice(next, index));
        }
        next = Math.min(index + 1, tokens.size());
      }
    }
    return statements;
  }

  /** The rest as it was written, with the comments inside it. */
  public Yaml.Text text() {
    String all = source.text();
    String rest =
        isEmpty()
            ? ""
            : all.substring(tokens.get(next).start(), tokens.get(tokens.size() - 1).end());
    return new Yaml.Text(rest, location(), source.traits());
  }

  /** The rest with one space for each gap, and so without comments. */
  public String flat() {
    StringBuilder flat = new StringBuilder();
    for (int index = next; index < tokens.size(); index++) {
      flat.append(
              index > next && tokens.get(index - 1).end() < tokens.get(index).start() ? " " : "")
          .append(tokens.get(index).text());
    }
    return flat.toString();
  }

  /** Passes one token, a pair of parentheses, or a type with its angle brackets. */
  private void skip() {
    if (at("(")) {
      Optional<Integer> after = afterPartner(next, "(", ")");
      if (after.isEmpty()) {
        throw new SqlMistake(location(), "a parenthesis is never closed", "Add the missing ')'.");
      }
      next = after.get();
    } else if (at(")")) {
      throw new SqlMistake(location(), "a parenthesis was never opened", "Remove this ')'.");
    } else {
      next =
          atAny("ARRAY <", "MAP <", "STRUCT <")
              ? afterPartner(next + 1, "<", ">").orElse(next + 1)
              : next + 1;
    }
  }

  private Optional<Integer> afterPartner(int opening, String open, String close) {
    int depth = 0;
    for (int index = opening; index < tokens.size() && depth <= Limit.EXPRESSION.most(); index++) {
      depth += tokens.get(index).is(open) ? 1 : tokens.get(index).is(close) ? -1 : 0;
      if (depth == 0) {
        return Optional.of(index + 1);
      }
    }
    return Optional.empty();
  }

  private SqlTokens slice(int from, int to) {
    return new SqlTokens(
        source, tokens.subList(from, to), from < tokens.size() ? tokens.get(from).location() : end);
  }

  /**
   * All tokens of a text.
   *
   * @throws SqlMistake if a string, a quoted name or a comment has no end
   */
  public static List<Token> tokensOf(Yaml.Text source) {
    SqlLimits.checkComments(source);
    List<Token> tokens = new ArrayList<>();
    SqlLexer.scan(
        source.text(),
        source.locations(),
        token -> {
          LoadBudget.require(Limit.FILE_VALUES, tokens.size() + 1, token.location());
          if (token.kind() == Kind.UNCLOSED) {
            throw unclosed(token);
          }
          tokens.add(token);
        });
    return tokens;
  }

  private static SqlMistake unclosed(Token rest) {
    char first = rest.text().charAt(0);
    return first == '/'
        ? new SqlMistake(
            rest.location(),
            "the comment has no end",
            "Close it with */, and also each /* inside it.")
        : new SqlMistake(
            rest.location(),
            (first == '`' ? "the quoted name" : "the string") + " has no end",
            "Close it with %s.".formatted(first));
  }
}
