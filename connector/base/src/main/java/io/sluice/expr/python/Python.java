package io.sluice.expr.python;

import io.sluice.error.Location;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A Python expression, parsed. Nothing runs it: its readers know a fixed set of shapes. */
public sealed interface Python {
  Python NONE = new Name("None");

  /** The value of a string that is not raw, from what stands between its quotes. */
  static String unescaped(String body) {
    return PythonLexer.unescaped(body);
  }

  /** Also True, False and None. */
  record Name(String name) implements Python {}

  record Text(String value) implements Python {}

  /**
   * A step's argument in YAML. The parameter decides if it is a name, a value, SQL or Python.
   *
   * @param scalar has {@code SecretMarks} in place of its secrets
   * @param plain has their values
   */
  record Written(Scalar scalar, String plain) implements Python {
    public Written(Scalar scalar) {
      this(scalar, scalar.text());
    }
  }

  /** The digits as written, without underscores. */
  record Numeral(String digits) implements Python {}

  /** A list or a tuple. */
  record Items(List<Python> items) implements Python {}

  record Dictionary(List<Python> keys, List<Python> values) implements Python {}

  record Attribute(Python owner, String name) implements Python {}

  record Call(Python function, List<Python> arguments, Map<String, Python> named)
      implements Python {}

  record Index(Python owner, Python index) implements Python {}

  /** A missing bound is None. */
  record Slice(Python owner, Python from, Python to) implements Python {}

  record Unary(String operator, Python operand) implements Python {}

  record Binary(String operator, Python left, Python right) implements Python {}

  record Conditional(Python condition, Python then, Python otherwise) implements Python {}

  /** Python that is malformed, or that Sluice cannot translate. The message is a clause. */
  final class Refusal extends RuntimeException {
    private boolean isGap;

    @SuppressWarnings("AnnotateFormatMethod") // That annotation is no dependency of ours.
    public Refusal(String format, Object... arguments) {
      super(arguments.length == 0 ? format : format.formatted(arguments));
    }

    /** For what may well be right, but has no translation. */
    public Refusal asGap() {
      isGap = true;
      return this;
    }

    public boolean isGap() {
      return isGap;
    }

    public String reason() {
      return String.valueOf(getMessage());
    }
  }

  /** A definition's text, where no key says what type it has. */
  interface Scalar {
    String text();

    Location location();

    boolean isSecret();

    Optional<BigDecimal> number();

    Optional<Boolean> flag();
  }
}
