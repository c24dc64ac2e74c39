package io.sluice.provenance;

import io.sluice.expr.sql.SqlLexer;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * A hash that stands for a part of a query. No literal can be read from it.
 *
 * @param formula a hash that leaves out what a run may choose: which source has a column, and the
 *     constants that it is compared with
 * @param needs the sources, and the parts of a stream's state, that this part is computed from, in
 *     the order of their first use
 */
public record Digest(String hash, String formula, Set<String> needs) {
  private static final int HEX_DIGITS = 24;

  public static String ofText(String text) {
    return DigestUtils.sha256Hex(text).substring(0, HEX_DIGITS);
  }

  /** The same whatever its spacing, comments and letter case. */
  static String ofSql(String sql) {
    List<String> words = new ArrayList<>();
    SqlLexer.scan(
        sql,
        token ->
            words.add(
                token.kind() == SqlLexer.Kind.STRING
                    ? "'" + token.value()
                    : token.value().toLowerCase(Locale.ROOT)));
    return ofText(String.join("\0", words));
  }

  static Digest of(String word, List<Digest> parts) {
    StringBuilder text = new StringBuilder().append(word.length()).append(':').append(word);
    StringBuilder formula = new StringBuilder(text);
    Set<String> needs = new LinkedHashSet<>();
    for (Digest part : parts) {
      text.append(part.hash);
      formula.append(part.formula);
      needs.addAll(part.needs);
    }
    return new Digest(ofText(text.toString()), ofText(formula.toString()), needs);
  }

  static Digest of(String word, Digest... parts) {
    return of(word, List.of(parts));
  }

  Digest withFormulaOf(Digest other) {
    return new Digest(hash, other.formula, needs);
  }

  Digest needing(String part) {
    Set<String> all = new LinkedHashSet<>(needs);
    all.add(part);
    return new Digest(hash, formula, all);
  }
}
