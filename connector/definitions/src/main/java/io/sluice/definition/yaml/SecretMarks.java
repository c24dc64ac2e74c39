package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.pipeline.Secrets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * While a definition is expanded, a mark stands for each secret, so that no parser takes its
 * characters for syntax. The value comes in last, escaped for the language around it.
 */
public final class SecretMarks {
  /** Between two characters of Unicode's private use area. */
  private static final Pattern MARK = Pattern.compile("\uE000(\\d{1,9})\uE001");

  private final List<String> values = new ArrayList<>();

  /** What the text around a secret is written in. */
  public enum Language {
    SPARK_SQL,
    DATABASE_SQL,
    JAAS
  }

  public String markOf(String value) {
    if (!values.contains(value)) {
      values.add(value);
    }
    return "\uE000" + values.indexOf(value) + "\uE001";
  }

  public boolean occurIn(String text) {
    return !values.isEmpty() && MARK.matcher(text).find();
  }

  String hide(String text) {
    return replace(text, value -> "***");
  }

  /** For a value that nothing parses. */
  public String reveal(String text) {
    return replace(text, value -> value);
  }

  /**
   * Each secret must stand inside a string. One that is all of the text is the user's own code,
   * which only Spark must not get: its plans would show the secret in pieces.
   *
   * @throws SqlMistake if a secret could not stay text
   */
  public String reveal(Yaml.Text text, Language language) {
    if (language != Language.SPARK_SQL && MARK.matcher(text.text().strip()).matches()) {
      return reveal(text.text());
    }
    String revealed =
        language == Language.DATABASE_SQL ? inStandardStrings(text) : inStrings(text, language);
    LoadBudget.require(Limit.TEXT, revealed.length(), text.location());
    return revealed;
  }

  private String inStrings(Yaml.Text text, Language language) {
    StringBuilder result = new StringBuilder();
    int copied = 0;
    for (SqlLexer.Token token : SqlTokens.tokensOf(text)) {
      if (token.kind() == SqlLexer.Kind.STRING) {
        result.append(withoutMarks(text.text().substring(copied, token.start()), token.location()));
        result.append(replace(token.text(), value -> escaped(value, token, language)));
        copied = token.end();
      }
    }
    return result
        .append(withoutMarks(text.text().substring(copied), text.locationAt(copied)))
        .toString();
  }

  private static String escaped(String value, SqlLexer.Token string, Language language) {
    String quote = string.text().substring(string.text().length() - 1);
    if (language == Language.JAAS) {
      return value
          .replace("\\", "\\\\")
          .replace(quote, "\\" + quote)
          .replace("\r", "\\r")
          .replace("\n", "\\n");
    }
    if (string.isRaw()) {
      throw new SqlMistake(
          string.location(),
          "a secret cannot be part of a raw string",
          "Take the r off the string.");
    }
    return Secrets.inSparkString(value);
  }

  /** Databases agree on a doubled quote, but not on what a backslash means. */
  private String inStandardStrings(Yaml.Text text) {
    String[] parts = text.text().split("'", -1);
    for (int index = 0; index < parts.length; index++) {
      parts[index] =
          index % 2 == 0
              ? withoutMarks(parts[index], text.location())
              : replace(parts[index], value -> inStandardString(value, text.location()));
    }
    return String.join("'", parts);
  }

  private static String inStandardString(String value, Location location) {
    if (value.contains("\\")) {
      throw new SqlMistake(
          location,
          "a secret with a backslash cannot be part of a database's SQL",
          "Compare it in the source's filter instead.");
    }
    return value.replace("'", "''");
  }

  private String withoutMarks(String code, Location location) {
    if (occurIn(code)) {
      throw new SqlMistake(
          location,
          "a secret cannot be part of code, a name or a comment",
          "Put it inside a string, as in '${secret:scope/key}'; it is escaped there.");
    }
    return code;
  }

  private String replace(String text, UnaryOperator<String> spelling) {
    return MARK.matcher(text)
        .replaceAll(
            mark -> {
              int index = Integer.parseInt(mark.group(1));
              return Matcher.quoteReplacement(
                  index < values.size() ? spelling.apply(values.get(index)) : mark.group());
            });
  }
}
