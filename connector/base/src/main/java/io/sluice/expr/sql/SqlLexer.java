package io.sluice.expr.sql;

import io.sluice.error.Location;
import io.sluice.name.Names;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.util.SparkParserUtils$;

/** Splits SQL into tokens with Spark's lexer. Comments and hints make no token. */
public final class SqlLexer {
  /** A variable, which stands in code, in a string or in a quoted name. */
  public static final Pattern VARIABLE = Pattern.compile("\\$\\{\\s*([\\w.:/-]+)\\s*}");

  private SqlLexer() {}

  public enum Kind {
    WORD,
    QUOTED_NAME,
    STRING,
    VARIABLE,
    SYMBOL,
    /** The rest of the text, from a quote or a comment that has no end. */
    UNCLOSED
  }

  /** The text is as it was written, with any quotes. A number is a word. */
  public record Token(Kind kind, String text, int start, Location location) {
    public int end() {
      return start + text.length();
    }

    public boolean is(String wordOrSymbol) {
      return text.equalsIgnoreCase(wordOrSymbol);
    }

    boolean isName() {
      return kind == Kind.WORD || kind == Kind.QUOTED_NAME;
    }

    public boolean isRaw() {
      return kind == Kind.STRING && Character.isLetter(text.charAt(0));
    }

    /** Without quotes and escapes. */
    public String value() {
      return kind == Kind.STRING
          ? SparkParserUtils$.MODULE$.unescapeSQLString(text, false)
          : Names.unquoted(text);
    }
  }

  /** Takes any text. */
  public static void scan(String sql, Consumer<Token> reader) {
    Location nowhere = new Location("", 0);
    scan(sql, offset -> nowhere, reader);
  }

  public static void scan(String sql, IntFunction<Location> locations, Consumer<Token> reader) {
    Matcher variable = VARIABLE.matcher(sql);
    SqlBaseLexer lexer = ofSpark(sql);
    for (org.antlr.v4.runtime.Token token = lexer.nextToken();
        token.getType() != SqlBaseLexer.EOF;
        token = lexer.nextToken()) {
      int start = token.getStartIndex();
      int end = token.getStopIndex() + 1;
      Kind kind = kindOf(token, sql.charAt(start));
      if (typeOf(token).equals("HENT_START")) {
        while (token.getType() != SqlBaseLexer.EOF && !typeOf(token).equals("HENT_END")) {
          token = lexer.nextToken();
        }
        lexer.has_unclosed_bracketed_comment |= token.getType() == SqlBaseLexer.EOF;
      }
      if (kind == Kind.UNCLOSED || lexer.has_unclosed_bracketed_comment) {
        reader.accept(
            new Token(Kind.UNCLOSED, sql.substring(start), start, locations.apply(start)));
        return;
      }
      if (sql.charAt(start) == '$' && variable.region(start, sql.length()).lookingAt()) {
        kind = Kind.VARIABLE;
        end = variable.end();
        lexer.getInputStream().seek(end);
      }
      if (token.getChannel() != SqlBaseLexer.HIDDEN && !sql.startsWith("/*+", start)) {
        reader.accept(new Token(kind, sql.substring(start, end), start, locations.apply(start)));
      }
    }
  }

  /** Whether a value must follow the token, so that a colon after it starts no JSON path. */
  public static boolean expectsOperand(Token token) {
    return DatabricksTokens.expectsOperand(token.text().toUpperCase(Locale.ROOT));
  }

  /** How many bracketed comments are open at most. */
  public static int commentDepthOf(String sql) {
    if (!sql.contains("/*")) {
      return 0;
    }
    CommentLexer lexer = ofSpark(sql);
    while (lexer.nextToken().getType() != SqlBaseLexer.EOF) {
      // It counts as it goes.
    }
    return lexer.deepest();
  }

  /** Its tokens' offsets are those of the text, but their own text is not. */
  static CommentLexer ofSpark(String sql) {
    char[] text = sql.toCharArray();
    for (int index = 0; index < text.length; index++) {
      // The grammar is in upper case, counts a surrogate pair as one character, and in some
      // versions takes a dollar for a quote.
      text[index] =
          Character.isSurrogate(text[index]) || text[index] == '$'
              ? '\1'
              : Character.toUpperCase(text[index]);
    }
    // Spark continues a comment after a backslash, which would hide a rule below "-- from C:\in\".
    return new CommentLexer(new String(text).replace("\\\n", " \n"));
  }

  /**
   * The grammar's name for a token. Its number differs between Spark's versions, and javac would
   * inline a constant such as {@code SqlBaseLexer.FROM}.
   */
  static String typeOf(org.antlr.v4.runtime.Token token) {
    return SqlBaseLexer.VOCABULARY.getSymbolicName(token.getType());
  }

  private static Kind kindOf(org.antlr.v4.runtime.Token token, char first) {
    return switch (typeOf(token)) {
      case "STRING_LITERAL", "DOUBLEQUOTED_STRING" -> Kind.STRING;
      case "BACKQUOTED_IDENTIFIER" -> Kind.QUOTED_NAME;
      case "UNRECOGNIZED" -> "'\"`".indexOf(first) < 0 ? Kind.SYMBOL : Kind.UNCLOSED;
      default -> Character.isLetterOrDigit(first) || first == '_' ? Kind.WORD : Kind.SYMBOL;
    };
  }
}
