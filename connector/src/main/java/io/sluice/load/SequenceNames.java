package io.sluice.load;

import io.sluice.load.SqlLexer.Kind;
import io.sluice.load.SqlLexer.Token;
import io.sluice.spec.Location;
import java.util.List;
import java.util.Locale;

/** Names a sequence by its SQL, so that spacing, case, comments and quotes change nothing. */
final class SequenceNames {
  private SequenceNames() {}

  /**
   * One name for each part, with or without STRUCT and parentheses around them.
   *
   * @throws SqlMistake if a quote or a parenthesis has no partner
   */
  static List<String> of(String text) {
    SqlTokens sql = SqlTokens.of(new Yaml.Text(text, new Location("", 0)));
    while (sql.atAny("STRUCT (", "(")) {
      SqlTokens rest = sql.ahead(sql.at("(") ? 0 : 1);
      SqlTokens inner = rest.group("the sequence");
      if (!rest.isEmpty()) {
        break;
      }
      sql = inner;
    }
    return sql.items().stream().map(part -> nameOf(part.list())).toList();
  }

  private static String nameOf(List<Token> tokens) {
    StringBuilder name = new StringBuilder();
    boolean isAfterWord = false;
    for (Token token : tokens) {
      boolean isWord = token.kind() != Kind.SYMBOL;
      name.append(isAfterWord && isWord ? " " : "")
          // A string keeps its case, but may hold a secret, and the name is stored.
          .append(
              token.kind() == Kind.STRING
                  ? "'#%x'".formatted(token.value().hashCode())
                  : token.value().toLowerCase(Locale.ROOT));
      isAfterWord = isWord;
    }
    return name.toString();
  }
}
