package io.sluice.expr.sql;

import io.sluice.expr.sql.SqlLexer.Token;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** A word or a quoted name in SQL, with those that dots join to it. */
public record DottedName(List<Token> tokens) {
  /** All but the tables' own names. Keywords count too. */
  public static List<DottedName> outside(List<SqlTables.Mention> tables, List<Token> tokens) {
    BitSet ofTables = new BitSet();
    tables.forEach(table -> ofTables.set(table.start(), table.end()));
    List<DottedName> names = new ArrayList<>();
    for (int index = 0; index < tokens.size(); index++) {
      Token first = tokens.get(index);
      if (first.isName()
          && !ofTables.get(first.start())
          && (index == 0 || !tokens.get(index - 1).is("."))) {
        List<Token> parts = new ArrayList<>(List.of(first));
        for (int dot = index + 1; dot + 1 < tokens.size() && tokens.get(dot).is("."); dot += 2) {
          parts.add(tokens.get(dot + 1));
        }
        names.add(new DottedName(parts));
      }
    }
    return names;
  }

  /** The last may be a star. */
  public List<String> parts() {
    return tokens.stream().map(Token::value).toList();
  }

  public int start() {
    return tokens.get(0).start();
  }
}
