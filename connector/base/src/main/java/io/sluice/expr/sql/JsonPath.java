package io.sluice.expr.sql;

import io.sluice.expr.sql.SqlLexer.Kind;
import io.sluice.expr.sql.SqlLexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What follows the colon in {@code raw:items[0].price}. */
public record JsonPath(List<Part> parts) {
  /** One step into a value. */
  public sealed interface Part {}

  /** Only a name in brackets must match in its letter case. */
  public record Member(String name, boolean isExact) implements Part {}

  /** Counted from 0. */
  public record Element(int index) implements Part {}

  /** {@code [*]}. */
  public record EveryElement() implements Part {}

  /** Takes a path that Spark's grammar has accepted. */
  public static JsonPath parse(String text) {
    List<Token> tokens = new ArrayList<>();
    SqlLexer.scan(text, tokens::add);
    List<Part> parts = new ArrayList<>();
    boolean inBrackets = false;
    for (Token token : tokens) {
      if (token.is("*")) {
        parts.add(new EveryElement());
      } else if (token.kind() == Kind.SYMBOL) {
        inBrackets = token.is("[");
      } else if (!inBrackets || token.kind() == Kind.STRING) {
        parts.add(new Member(token.value(), inBrackets));
      } else if (token.text().matches("\\d{1,9}")) {
        parts.add(new Element(Integer.parseInt(token.text())));
      } else {
        throw new DatabricksSql.Untranslatable(
            "the JSON path %s has [%s], where only a string, an index or * can stand"
                .formatted(text, token.text()));
      }
    }
    return new JsonPath(List.copyOf(parts));
  }

  Optional<String> lastField() {
    return parts.stream()
        .filter(Member.class::isInstance)
        .map(part -> ((Member) part).name())
        .reduce((earlier, later) -> later);
  }

  /** As {@code variant_get} takes it. */
  public String forVariant() {
    StringBuilder path = new StringBuilder("$");
    for (Part part : parts) {
      if (part instanceof Member member) {
        String name = member.name();
        boolean isPlain = !member.isExact() && !name.contains(".") && !name.contains("[");
        path.append((isPlain ? ".%s" : name.contains("'") ? "[\"%s\"]" : "['%s']").formatted(name));
      } else if (part instanceof Element element) {
        path.append('[').append(element.index()).append(']');
      } else {
        throw new DatabricksSql.Untranslatable("[*] is only for JSON in a STRING, not a VARIANT");
      }
    }
    return path.toString();
  }
}
