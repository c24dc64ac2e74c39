package io.sluice.ingest.schema;

import io.sluice.schema.WiderTypes;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/** Which types hold a number exactly. */
final class NumberWidths {
  /** A double keeps any 15 digits, and a fraction's point is one more character. */
  private static final int SHORT_TEXT = 16;

  /** A scale grows in such steps, so that a table seldom changes. Spark's products keep six too. */
  private static final int SCALE_STEP = 6;

  private NumberWidths() {}

  static boolean isShort(String text) {
    return text.length() <= SHORT_TEXT && text.indexOf('e') < 0 && text.indexOf('E') < 0;
  }

  /** Whether a float or double gives back its text, when it is printed with as many digits. */
  static boolean keepsDigits(String text, Number value) {
    if ((value instanceof Double && isShort(text))
        || !Double.isFinite(value.doubleValue())
        || text.equals(value.toString())) {
      return true;
    }
    BigDecimal written = new BigDecimal(text).stripTrailingZeros();
    MathContext digits = new MathContext(written.precision(), RoundingMode.HALF_EVEN);
    return written.compareTo(new BigDecimal(value.doubleValue()).round(digits)) == 0
        || written.compareTo(new BigDecimal(value.toString())) == 0;
  }

  /** The type that a column can get in place to hold the number too; its own if there is none. */
  static DataType toHold(DataType type, BigDecimal number) {
    BigDecimal bare = number.stripTrailingZeros();
    int scale = Math.max(bare.scale(), 0);
    int wholeDigits = Math.max(bare.precision() - bare.scale(), 1);
    if (scale == 0
        && bare.toBigInteger().bitLength() < Long.SIZE
        && !type.equals(DataTypes.FloatType)) {
      return WiderTypes.toHold(type, DataTypes.LongType);
    }
    double real = bare.doubleValue();
    DataType wider =
        Double.isFinite(real) && keepsDigits(bare.toString(), real)
            ? WiderTypes.toHold(type, DataTypes.DoubleType)
            : type;

    int roomy = (scale + SCALE_STEP - 1) / SCALE_STEP * SCALE_STEP;
    for (int places : new int[] {roomy, scale}) {
      if (wider.equals(type) && wholeDigits + places <= DecimalType.MAX_PRECISION()) {
        wider = WiderTypes.toHold(type, new DecimalType(wholeDigits + places, places));
      }
    }
    return wider;
  }
}
