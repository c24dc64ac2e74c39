package io.sluice.expr.python;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a Python expression into tokens. */
final class PythonLexer {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<space>\\s++|\\\\\\n|#[^\\n]*+)"
              + "|(?<prefix>[A-Za-z]{0,2})(?<quote>'{3}|\"{3}|'|\")"
              + "|(?<number>(\\d[\\d_]*+(\\.[\\d_]*+)?|\\.\\d[\\d_]*+)([eE][-+]?\\d{1,3})?)"
              + "|(?<name>[\\p{L}_][\\p{L}\\d_]*+)"
              + "|\\*\\*|//|[=!<>]=|[-+*/%&|^~<>=.,:()\\[\\]{}]");
  private static final Pattern ESCAPE =
      Pattern.compile("(?s)\\\\(x\\p{XDigit}{2}|u\\p{XDigit}{4}|U000\\p{XDigit}{5}|[0-7]{1,3}|.)");
  private static final Set<String> KEYWORDS = Set.of("if", "in", "is", "or");

  enum Kind {
    NAME,
    NUMBER,
    STRING,
    SYMBOL,
    END
  }

  record Token(Kind kind, String text) {
    boolean is(String word) {
      return kind != Kind.STRING && text.equals(word);
    }

    @Override
    public String toString() {
      return switch (kind) {
        case END -> "the end";
        case STRING -> "a string";
        default -> "'" + text + "'";
      };
    }
  }

  private PythonLexer() {}

  static List<Token> tokens(String source) {
    List<Token> tokens = new ArrayList<>();
    Matcher next = TOKEN.matcher(source);
    int position = 0;
    while (position < source.length()) {
      if (!next.region(position, source.length()).lookingAt()) {
        throw new Python.Refusal("'%s' is not expected", source.charAt(position));
      }
      position = next.end();
      if (next.group("quote") != null) {
        position = addString(source, next, tokens);
      } else if (next.group("number") != null) {
        tokens.add(new Token(Kind.NUMBER, next.group().replace("_", "")));
      } else if (next.group("space") == null) {
        tokens.add(new Token(next.group("name") == null ? Kind.SYMBOL : Kind.NAME, next.group()));
      }
    }
    tokens.add(new Token(Kind.END, ""));
    return tokens;
  }

  /** Returns the position after it. */
  private static int addString(String source, Matcher start, List<Token> tokens) {
    String prefix = start.group("prefix");
    if (KEYWORDS.contains(prefix)) {
      tokens.add(new Token(Kind.NAME, prefix));
    } else if (!prefix.matches("[rRuU]?")) {
      throw new Python.Refusal("strings that start with %s\" are not supported", prefix);
    }
    String quote = start.group("quote");
    int end = start.end();
    while (!source.startsWith(quote, end)) {
      if (end >= source.length()) {
        throw new Python.Refusal("a string is never closed");
      }
      end += source.charAt(end) == '\\' ? 2 : 1;
    }
    String body = source.substring(start.end(), end);
    tokens.add(new Token(Kind.STRING, prefix.equalsIgnoreCase("r") ? body : unescaped(body)));
    return end + quote.length();
  }

  static String unescaped(String body) {
    return ESCAPE
        .matcher(body)
        .replaceAll(found -> Matcher.quoteReplacement(unescape(found.group(1))));
  }

  private static String unescape(String escape) {
    char first = escape.charAt(0);
    if (first >= '0' && first <= '7') {
      return Character.toString(Integer.parseInt(escape, 8));
    }
    if (escape.length() > 2) {
      return Character.toString(Integer.parseInt(escape.substring(1), 16));
    }
    int known = "ntrabfv\\'\"".indexOf(first);
    if (known >= 0) {
      return String.valueOf("\n\t\r\007\b\f\013\\'\"".charAt(known));
    }
    return first == '\n' ? "" : "\\" + escape; // As in a regular expression's \d.
  }
}
