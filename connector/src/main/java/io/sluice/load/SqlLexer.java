package io.sluice.load;

import io.sluice.spec.Limit;
import io.sluice.spec.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits SQL into tokens as Spark's lexer does, without loading it. Comments make no token. */
final class SqlLexer {
  /** A variable, which stands in code, in a string or in a quoted name. */
  static final Pattern VARIABLE = Pattern.compile("\\$\\{\\s*([\\w.:/-]+)\\s*}");

  private final List<Token> tokens = new ArrayList<>();
  private final Yaml.Text source;
  private final String sql;
  private Location line;
  private int position;

  enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    VARIABLE,
    SYMBOL
  }

  /**
   * The text is as it was written, with any quotes. A number is a word, and a symbol one character.
   */
  record Token(Kind kind, String text, int start, Location location) {
    int end() {
      return start + text.length();
    }

    boolean is(String wordOrSymbol) {
      return text.equalsIgnoreCase(wordOrSymbol);
    }

    boolean isName() {
      return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }

    boolean isRaw() {
      return kind == Kind.STRING && Character.isLetter(text.charAt(0));
    }

    /** Without quotes and escapes. */
    String value() {
      if (kind == Kind.QUOTED_NAME) {
        return text.substring(1, text.length() - 1).replace("``", "`");
      }
      if (kind != Kind.STRING) {
        return text;
      }
      return isRaw()
          ? text.substring(2, text.length() - 1)
          : unescaped(text.substring(1, text.length() - 1), text.charAt(0));
    }
  }

  private SqlLexer(Yaml.Text source) {
    this.source = source;
    this.sql = source.text();
    this.line = source.location();
  }

  /**
   * @throws SqlMistake if a string, a quoted name or a comment has no end
   */
  static List<Token> tokensOf(Yaml.Text source) {
    SqlLexer lexer = new SqlLexer(source);
    while (lexer.position < lexer.sql.length()) {
      lexer.next();
    }
    return lexer.tokens;
  }

  private void next() {
    char first = sql.charAt(position);
    if (Character.isWhitespace(first) || Character.isSpaceChar(first)) {
      moveTo(position + 1);
    } else if (sql.startsWith("--", position)) {
      int lineEnd = sql.indexOf('\n', position);
      moveTo(lineEnd < 0 ? sql.length() : lineEnd);
    } else if (sql.startsWith("/*", position)) {
      moveTo(endOfComment());
    } else if (first == '`') {
      add(Kind.QUOTED_NAME, endOfQuoted(position, "the quoted name"));
    } else if (first == '\'' || first == '"') {
      add(Kind.STRING, endOfQuoted(position, "the string"));
    } else if (sql.regionMatches(true, position, "r'", 0, 2)
        || sql.regionMatches(true, position, "r\"", 0, 2)) {
      add(Kind.STRING, endOfQuoted(position + 1, "the string"));
    } else if (first == '$') {
      Matcher variable = VARIABLE.matcher(sql).region(position, sql.length());
      boolean isVariable = variable.lookingAt();
      add(isVariable ? Kind.VARIABLE : Kind.SYMBOL, isVariable ? variable.end() : position + 1);
    } else {
      int end = position;
      while (end < sql.length()
          && (Character.isLetterOrDigit(sql.charAt(end)) || sql.charAt(end) == '_')) {
        end++;
      }
      add(end > position ? Kind.WORD : Kind.SYMBOL, Math.max(end, position + 1));
    }
  }

  private void add(Kind kind, int end) {
    Budget.require(Limit.FILE_VALUES, tokens.size() + 1, line);
    tokens.add(new Token(kind, sql.substring(position, end), position, line));
    moveTo(end);
  }

  private void moveTo(int end) {
    for (; position < end; position++) {
      if (sql.charAt(position) == '\n' && source.is(Yaml.Trait.KEEPS_LINES)) {
        line = line.linesBelow(1);
      }
    }
  }

  private int endOfQuoted(int opening, String what) {
    char quote = sql.charAt(opening);
    boolean isRaw = opening > position;
    int index = opening + 1;
    while (index < sql.length()) {
      char next = sql.charAt(index);
      boolean isDoubled = !isRaw && index + 1 < sql.length() && sql.charAt(index + 1) == quote;
      if (next == quote && !isDoubled) {
        return index + 1;
      }
      index += next == quote || (next == '\\' && quote != '`' && !isRaw) ? 2 : 1;
    }
    throw new SqlMistake(line, what + " has no end", "Close it with %s.".formatted(quote));
  }

  private int endOfComment() {
    int end = SqlMask.endOfComment(sql, position);
    if (end < 0) {
      throw new SqlMistake(
          line, "the comment has no end", "Close it with */, and also each /* inside it.");
    }
    return end;
  }

  private static String unescaped(String body, char quote) {
    if (body.indexOf('\\') < 0 && body.indexOf(quote) < 0) {
      return body;
    }
    return Pattern.compile("(?s)\\\\(u\\p{XDigit}{4}|[01][0-7]{2}|.)|" + quote + quote)
        .matcher(body)
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    escape.group(1) == null ? String.valueOf(quote) : meaningOf(escape.group(1))));
  }

  private static String meaningOf(String escape) {
    if (escape.length() > 2) {
      return Character.toString(
          escape.startsWith("u")
              ? Integer.parseInt(escape.substring(1), 16)
              : Integer.parseInt(escape, 8));
    }
    return switch (escape) {
      case "0" -> "\0";
      case "b" -> "\b";
      case "n" -> "\n";
      case "r" -> "\r";
      case "t" -> "\t";
      case "Z" -> "\032";
      case "%", "_" -> "\\" + escape; // They stay escaped for LIKE.
      default -> escape;
    };
  }
}
