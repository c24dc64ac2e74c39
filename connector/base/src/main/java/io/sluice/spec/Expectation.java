package io.sluice.spec;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Locale;

/** A named SQL rule, and what happens when it is not TRUE. */
public record Expectation(String name, String sql, Type type, Action action, Tolerance tolerance)
    implements Serializable {

  public Expectation(String name, String sql, Action action, Tolerance tolerance) {
    this(name, sql, Type.ROW, action, tolerance);
  }

  /** What a rule is about: each row, or a write's whole input. */
  public enum Type {
    ROW,
    AGGREGATE
  }

  /** What happens to a row that breaks a rule. */
  public enum Action {
    WARN,
    DROP,
    QUARANTINE,
    FAIL;

    public String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** How many failures a rule accepts. */
  public sealed interface Tolerance extends Serializable {
    Tolerance NONE = new Rows(0);

    boolean isExceeded(long failed, long total);

    /** A number of rows. */
    record Rows(long rows) implements Tolerance {
      @Override
      public boolean isExceeded(long failed, long total) {
        return failed > rows;
      }

      @Override
      public String toString() {
        return rows + (rows == 1 ? " row" : " rows");
      }
    }

    /** A fraction of the input, kept as a decimal so that 29 of 100 rows is within 0.29. */
    record Fraction(BigDecimal fraction) implements Tolerance {
      @Override
      public boolean isExceeded(long failed, long total) {
        return BigDecimal.valueOf(failed).compareTo(fraction.multiply(BigDecimal.valueOf(total)))
            > 0;
      }

      @Override
      public String toString() {
        return fraction.movePointRight(2).stripTrailingZeros().toPlainString() + "% of the rows";
      }
    }
  }
}
