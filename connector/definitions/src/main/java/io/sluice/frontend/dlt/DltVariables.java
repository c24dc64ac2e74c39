package io.sluice.frontend.dlt;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlMistake;
import io.sluice.definition.yaml.SqlTokens;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.expr.sql.IdentifierClauses;
import io.sluice.expr.sql.SqlEdits;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.expr.sql.SqlLexer.Kind;
import io.sluice.expr.sql.SqlLexer.Token;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * The values of {@code ${key}}. The command line wins over SET, and that over the spec's
 * configuration.
 */
final class DltVariables {
  private final Map<String, Yaml.Text> ofCommandLine = new HashMap<>();
  private final Map<String, Yaml.Text> ofSpec = new LinkedHashMap<>();
  private final Set<String> unused = new TreeSet<>();
  private final Map<String, SqlMistake> unresolved = new HashMap<>();
  private final Set<String> ofBundle;
  private final Problems problems;

  /** The command line's values for the names of a bundle are in the configuration already. */
  DltVariables(
      LoadRequest request,
      List<Yaml.Entry> configuration,
      Set<String> ofBundle,
      Problems problems) {
    this.problems = problems;
    this.ofBundle = ofBundle;
    addAll(configuration, ofSpec);
    for (Path file : request.selection().variableFiles()) {
      Yaml values =
          new Includes(problems)
              .read(YamlFile.named(file, request.workingDirectory()), "Correct --var-file.");
      addAll(
          problems.entries(values, "a file of variables").stream()
              .filter(
                  entry -> entry.value() instanceof Yaml.Text || !ofBundle.contains(entry.key()))
              .toList(),
          ofCommandLine);
    }
    Location commandLine = new Location("--var", 0);
    for (Map.Entry<String, String> given : request.variables().entrySet()) {
      ofCommandLine.put(
          given.getKey(),
          new Yaml.Text(given.getValue(), commandLine, Yaml.Trait.FROM_COMMAND_LINE));
    }
    unused.addAll(request.variables().keySet());
    unused.removeAll(ofBundle);
    ofBundle.stream().filter(ofSpec::containsKey).forEach(ofCommandLine::remove);
  }

  /** A key of the configuration whose value cannot be worked out. Spark would use its own. */
  void addUnresolved(String key, SqlMistake reason) {
    Yaml.Text given = ofCommandLine.get(key);
    if (given != null && !ofBundle.contains(key)) {
      ofSpec.put(key, given);
    } else if (key.matches("spark\\.(sql|hadoop|databricks\\.delta)\\..*")) {
      reason.reportTo(problems);
    } else {
      unresolved.put(key, reason);
    }
  }

  /** The spec's configuration. */
  List<Yaml.Entry> configured() {
    return ofSpec.entrySet().stream().map(each -> entry(each.getKey(), each.getValue())).toList();
  }

  /** A setting, with the command line's value if that has one. */
  Yaml.Entry entry(String key, Yaml.Text value) {
    unused.remove(key);
    return new Yaml.Entry(
        key,
        value.location(),
        new Yaml.Text(ofCommandLine.getOrDefault(key, value).text(), value.location()));
  }

  Optional<String> valueOf(String key) {
    unused.remove(key);
    SqlMistake reason = unresolved.get(key);
    if (reason != null) {
      // Python may catch it, and go on with a default.
      reason.reportTo(problems);
      throw reason;
    }
    return Optional.ofNullable(ofCommandLine.getOrDefault(key, ofSpec.get(key)))
        .map(Yaml.Text::text);
  }

  /** Changes with any value. */
  String digest() {
    Map<String, String> all = new TreeMap<>();
    Stream.of(ofSpec, ofCommandLine)
        .forEach(values -> values.forEach((key, value) -> all.put(key, value.text())));
    return DigestUtils.sha256Hex(all.toString());
  }

  /** A misspelt key would otherwise leave the default in place unnoticed. */
  void noteUnused(Location location) {
    if (!unused.isEmpty()) {
      problems.notice(location, "no statement uses --var " + String.join(", ", unused));
    }
  }

  /**
   * The statement with its variables in place. In code a value is SQL, and in a string or a quoted
   * name it stays text. Empty if one has no value.
   *
   * @param set the values that SET has given so far, as they were written
   */
  Optional<SqlTokens> expand(SqlTokens statement, Map<String, String> set) {
    return withValues(statement, set).map(sql -> withNames(withParameters(sql, set)));
  }

  /** A parameter marker, {@code :key}, is its variable's value as a string. */
  private SqlTokens withParameters(SqlTokens statement, Map<String, String> set) {
    List<Token> tokens = statement.list();
    SqlEdits edits = new SqlEdits();
    for (int index = 1; index + 1 < tokens.size() && !statement.at("SET"); index++) {
      Token colon = tokens.get(index);
      Token key = tokens.get(index + 1);
      Token before = tokens.get(index - 1);
      // A keyword may be a field's name, as in STRUCT<from:STRING>.
      boolean followsName = before.kind() == Kind.WORD && before.end() == colon.start();
      if (colon.is(":")
          && !followsName
          && key.kind() == Kind.WORD
          && key.start() == colon.end()
          && SqlLexer.expectsOperand(before)) {
        String name = key.text();
        if (Stream.of(ofCommandLine, set, ofSpec, unresolved)
            .noneMatch(values -> values.containsKey(name))) {
          throw new SqlMistake(
              key.location(),
              "the parameter :%s has no value".formatted(name),
              "Give --var %s=VALUE, or SET it earlier in this file.".formatted(name));
        }
        Token string = new Token(Kind.STRING, "''", key.start(), key.location());
        int offset = tokens.get(0).start();
        valueOf(name, string, set, key.location())
            .ifPresent(
                text -> edits.put(colon.start() - offset, key.end() - offset, "'" + text + "'"));
      }
    }
    return changed(statement, edits.applyTo(statement.text().text()));
  }

  private static SqlTokens withNames(SqlTokens statement) {
    return changed(statement, IdentifierClauses.folded(statement.text().text()));
  }

  private static SqlTokens changed(SqlTokens statement, String sql) {
    Yaml.Text text = statement.text();
    return sql.equals(text.text()) ? statement : SqlTokens.of(text.withText(sql));
  }

  private Optional<SqlTokens> withValues(SqlTokens statement, Map<String, String> set) {
    Yaml.Text text = statement.text();
    if (!text.text().contains("${")) {
      return Optional.of(statement);
    }
    StringBuilder expanded = new StringBuilder();
    IntFunction<Location> locations = text.locations();
    boolean isWhole = true;
    int offset = statement.list().get(0).start();
    int copied = 0;
    for (Token token : statement.list()) {
      Matcher variable = SqlLexer.VARIABLE.matcher(token.text());
      while (variable.find()) {
        int start = token.start() - offset + variable.start();
        Optional<String> value = valueOf(variable.group(1), token, set, locations.apply(start));
        isWhole &= value.isPresent();
        problems.budget().spendOnPart(expanded, value.orElse(""), token.location());
        expanded.append(text.text(), copied, start).append(value.orElse(""));
        copied = start + variable.group().length();
      }
    }
    expanded.append(text.text(), copied, text.text().length());
    return isWhole
        ? Optional.of(SqlTokens.of(text.withText(expanded.toString())))
        : Optional.empty();
  }

  /** What a SET gives, without its quotes if it is one string. */
  static String unquoted(String written) {
    List<Token> tokens = SqlTokens.tokensOf(new Yaml.Text(written, new Location("", 0)));
    return tokens.size() == 1 ? tokens.get(0).value() : written;
  }

  private Optional<String> valueOf(
      String key, Token around, Map<String, String> set, Location location) {
    String written = set.get(key);
    Optional<String> value =
        written != null && !ofCommandLine.containsKey(key)
            ? Optional.of(around.kind() == Kind.VARIABLE ? written : unquoted(written))
            : valueOf(key);
    if (value.isEmpty()) {
      List<String> known =
          Stream.of(ofCommandLine.keySet(), set.keySet(), ofSpec.keySet())
              .flatMap(Set::stream)
              .toList();
      problems.add(
          location,
          ErrorCode.VARIABLE_UNKNOWN,
          "${%s} has no value".formatted(key),
          Problems.didYouMean(key, known)
              + "Give --var %s=VALUE, or SET it earlier in this file.".formatted(key));
    }
    return value.map(text -> escaped(text, around));
  }

  private static String escaped(String value, Token around) {
    String quote = around.text().substring(around.text().length() - 1);
    if (around.kind() == Kind.VARIABLE) {
      return value;
    }
    if (around.kind() == Kind.QUOTED_NAME) {
      return value.replace("`", "``");
    }
    if (around.isRaw() && value.contains(quote)) {
      throw new SqlMistake(
          around.location(),
          "a variable's value holds %s, which would end this raw string".formatted(quote),
          "Take the r off the string.");
    }
    return around.isRaw()
        ? value
        : value.replace("\\", "\\\\").replace(quote, "\\" + quote).replace("\n", "\\n");
  }

  private void addAll(List<Yaml.Entry> entries, Map<String, Yaml.Text> values) {
    for (Yaml.Entry entry : entries) {
      problems.scalar(entry).ifPresent(value -> values.put(entry.key(), value));
    }
  }
}
