package io.sluice.expr.python;

import io.sluice.error.Limit;
import io.sluice.expr.python.PythonLexer.Kind;
import io.sluice.expr.python.PythonLexer.Token;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Parses one Python expression, with Python's precedence. */
public final class PythonParser {

  private static final int NOT = 3;
  private static final int COMPARISON = 4;
  private static final int SIGN = 10;
  private static final int POWER = 11;
  private static final Map<String, Integer> PRECEDENCE = precedence();

  private final IdentityHashMap<Python, Integer> heights = new IdentityHashMap<>();
  private final List<Token> tokens;
  private int position;
  private int level;

  private PythonParser(List<Token> tokens) {
    this.tokens = tokens;
  }

  /** Throws a {@link Python.Refusal} for anything but one expression. */
  public static Python parse(String source) {
    PythonParser parser = new PythonParser(PythonLexer.tokens(source));
    Python expression = parser.expression();
    if (parser.peek().kind() != Kind.END) {
      throw parser.unexpected();
    }
    return expression;
  }

  private Python expression() {
    Python value = operation(1);
    if (!accept("if")) {
      return value;
    }
    Python condition = operation(1);
    expect("else");
    checkDepth(++level);
    Python otherwise = expression();
    level--;
    return above(
        new Python.Conditional(condition, value, otherwise), List.of(condition, value, otherwise));
  }

  /** Takes the operators that bind at least this tightly. */
  private Python operation(int weakest) {
    checkDepth(++level);
    Python left = operand(weakest);
    Optional<Python> compared = Optional.empty();
    while (precedenceOfNext() >= weakest) {
      int precedence = precedenceOfNext();
      String operator = operator();
      Python right = operation(precedence == POWER ? SIGN : precedence + 1);
      if (precedence == COMPARISON && compared.isPresent()) {
        left = binary("and", left, binary(operator, compared.get(), right)); // a < b < c
      } else {
        left = binary(operator, left, right);
      }
      compared = precedence == COMPARISON ? Optional.of(right) : Optional.empty();
    }
    level--;
    return left;
  }

  private Python operand(int weakest) {
    Token first = peek();
    if ((first.is("not") && weakest <= NOT) || first.is("-") || first.is("+") || first.is("~")) {
      position++;
      Python operand = operation(first.is("not") ? NOT : SIGN);
      return above(new Python.Unary(first.text(), operand), List.of(operand));
    }
    Python value = atom();
    while (true) {
      if (accept(".")) {
        value = above(new Python.Attribute(value, name()), List.of(value));
      } else if (accept("(")) {
        value = call(value);
      } else if (accept("[")) {
        value = index(value);
      } else {
        return value;
      }
    }
  }

  private Python atom() {
    if (peek().kind() == Kind.STRING) {
      StringBuilder joined = new StringBuilder();
      while (peek().kind() == Kind.STRING) {
        joined.append(tokens.get(position++).text());
      }
      return new Python.Text(joined.toString());
    }
    if (peek().kind() == Kind.NUMBER) {
      return new Python.Numeral(tokens.get(position++).text());
    }
    if (accept("(")) {
      List<Python> items = items(")");
      boolean isTuple = items.size() != 1 || tokens.get(position - 2).is(",");
      return isTuple ? above(new Python.Items(items), items) : items.get(0);
    }
    if (accept("[")) {
      List<Python> items = items("]");
      return above(new Python.Items(items), items);
    }
    if (accept("{")) {
      return dictionary();
    }
    if (peek().is("lambda")) {
      throw new Python.Refusal("a lambda has no translation");
    }
    return new Python.Name(name());
  }

  private List<Python> items(String end) {
    List<Python> items = new ArrayList<>();
    until(end, () -> items.add(expression()));
    return items;
  }

  private Python dictionary() {
    List<Python> keys = new ArrayList<>();
    List<Python> values = new ArrayList<>();
    until(
        "}",
        () -> {
          keys.add(expression());
          expect(":");
          values.add(expression());
        });
    return above(
        new Python.Dictionary(keys, values),
        Stream.concat(keys.stream(), values.stream()).toList());
  }

  private Python call(Python function) {
    List<Python> arguments = new ArrayList<>();
    Map<String, Python> named = new LinkedHashMap<>();
    until(
        ")",
        () -> {
          if (peek().kind() == Kind.NAME && tokens.get(position + 1).is("=")) {
            String name = name();
            position++;
            if (named.put(name, expression()) != null) {
              throw new Python.Refusal("the argument '%s' is given twice", name);
            }
          } else if (named.isEmpty()) {
            arguments.add(expression());
          } else {
            throw new Python.Refusal("an argument without a name follows a named one");
          }
        });
    List<Python> parts = new ArrayList<>(arguments);
    parts.addAll(named.values());
    parts.add(function);
    return above(new Python.Call(function, arguments, named), parts);
  }

  private Python index(Python owner) {
    Python from = peek().is(":") ? Python.NONE : expression();
    if (!accept(":")) {
      expect("]");
      return above(new Python.Index(owner, from), List.of(owner, from));
    }
    Python to = peek().is("]") ? Python.NONE : expression();
    expect("]");
    return above(new Python.Slice(owner, from, to), List.of(owner, from, to));
  }

  private void until(String end, Runnable item) {
    while (!accept(end)) {
      item.run();
      if (!peek().is(end)) {
        expect(",");
      }
    }
  }

  private Python binary(String operator, Python left, Python right) {
    return above(new Python.Binary(operator, left, right), List.of(left, right));
  }

  /** A long chain of calls or operators makes a deep tree, although the parser only loops. */
  private Python above(Python parent, List<Python> parts) {
    int height = 1 + parts.stream().mapToInt(part -> heights.getOrDefault(part, 0)).max().orElse(0);
    checkDepth(height);
    heights.put(parent, height);
    return parent;
  }

  /** Bounds the stack of this parser, and of whatever walks the tree. */
  private static void checkDepth(int depth) {
    if (depth > Limit.EXPRESSION.most()) {
      throw new Python.Refusal(Limit.EXPRESSION.problem());
    }
  }

  private int precedenceOfNext() {
    return peek().kind() == Kind.STRING ? 0 : PRECEDENCE.getOrDefault(peek().text(), 0);
  }

  private String operator() {
    if (accept("not")) {
      expect("in");
      return "not in";
    }
    String operator = tokens.get(position++).text();
    return operator.equals("is") && accept("not") ? "is not" : operator;
  }

  private String name() {
    if (peek().kind() != Kind.NAME) {
      throw unexpected();
    }
    return tokens.get(position++).text();
  }

  private Token peek() {
    return tokens.get(position);
  }

  private boolean accept(String word) {
    boolean isNext = peek().is(word);
    position += isNext ? 1 : 0;
    return isNext;
  }

  private void expect(String word) {
    if (!accept(word)) {
      throw new Python.Refusal("'%s' is expected, not %s", word, peek());
    }
  }

  private Python.Refusal unexpected() {
    return new Python.Refusal("%s is not expected", peek());
  }

  private static Map<String, Integer> precedence() {
    List<String> weakestFirst =
        List.of(
            "or",
            "and",
            "",
            "== != < <= > >= in not is",
            "|",
            "^",
            "&",
            "+ -",
            "* / // %",
            "",
            "**");
    Map<String, Integer> precedence = new HashMap<>();
    for (int index = 0; index < weakestFirst.size(); index++) {
      for (String operator : weakestFirst.get(index).split(" ", -1)) {
        precedence.put(operator, index + 1);
      }
    }
    precedence.remove("");
    return Map.copyOf(precedence);
  }
}
