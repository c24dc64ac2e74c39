package io.sluice.ingest.schema;

import io.sluice.ingest.schema.InferredType.Kind;
import io.sluice.interop.Scala;
import io.sluice.spec.FileOptions;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.text.DecimalFormatSymbols;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.csv.CSVOptions;
import org.apache.spark.sql.catalyst.csv.UnivocityParser;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Turns text into values, and throws where that would change or guess one. Spark alone reads the
 * decimal 1,5 as 15, the double 1d as 1, and the date 45352 as a year.
 */
public final class TextValues {
  private static final Pattern ISO_DATE = Pattern.compile("\\d{4}([-/])\\d\\d?\\1\\d\\d?");
  private static final Pattern DOUBTFUL_DATE =
      Pattern.compile("\\d\\d?([-./ ])(\\d\\d?|\\p{L}{3,9})\\1\\d\\d(\\d\\d)?([ T]\\d\\d?:.*)?");
  private static final Pattern DOUBTFUL_NUMBER =
      Pattern.compile("-?\\d+([.,'\\h]\\d{3})*([.,]\\d+)?");
  private static final Pattern FRACTION =
      Pattern.compile("-?(0|[1-9]\\d*)?\\.\\d+([eE][-+]?\\d{1,3})?|-?[1-9][eE][-+]\\d{1,3}");
  private static final int EXACT_DIGITS = 15;

  /** Reading a number takes the square of its length. No type holds so many digits. */
  private static final int LONGEST_NUMBER = 1000;

  private static final int PRINTED_DIGITS = 17;

  private final FileOptions options;
  private final char point;
  private final @Nullable Pattern grouped;
  private final Map<String, Double> specials = new HashMap<>();
  private final Map<DataType, Function<String, @Nullable Object>> converters = new HashMap<>();
  private final boolean hasPatterns;

  public TextValues(FileOptions options) {
    this.options = options;
    Optional<DecimalFormatSymbols> local =
        options.get("locale").map(Locale::forLanguageTag).map(DecimalFormatSymbols::getInstance);
    point =
        options
            .get("decimalseparator")
            .map(sign -> sign.charAt(0))
            .or(() -> local.map(DecimalFormatSymbols::getDecimalSeparator))
            .orElse('.');
    Optional<String> localGroups =
        local
            .map(DecimalFormatSymbols::getGroupingSeparator)
            .filter(sign -> sign != point)
            .map(String::valueOf);
    grouped =
        options
            .get("thousandsseparator")
            .or(() -> localGroups)
            .map(sign -> sign.matches("\\h") ? "\\h" : Pattern.quote(sign))
            .map(sign -> "([-+]?[1-9]\\d{0,2}(?:%s\\d{3})+)([%s]\\d*)?".formatted(sign, point))
            .map(Pattern::compile)
            .orElse(null);
    for (String word : List.of("Infinity", "infinity", "inf")) {
      specials.put(word, Double.POSITIVE_INFINITY);
      specials.put("-" + word, Double.NEGATIVE_INFINITY);
    }
    specials.put(options.get("nanvalue").orElse("NaN"), Double.NaN);
    specials.put(options.get("positiveinf").orElse("Inf"), Double.POSITIVE_INFINITY);
    specials.put(options.get("negativeinf").orElse("-Inf"), Double.NEGATIVE_INFINITY);
    hasPatterns = !options.only("dateformat", "timestampformat").isEmpty();
  }

  /** For the numbers and dates of a workbook, to which the options for text do not apply. */
  public static TextValues ofTypedCells(FileOptions options) {
    return new TextValues(
        new FileOptions(options.format(), options.only("timezone", "preferdate")));
  }

  public boolean hasTimestampPattern() {
    return options.get("timestampformat").isPresent();
  }

  /** Gives Spark's internal form. Spaces around anything but a string do not count. */
  public Function<String, @Nullable Object> converter(DataType type) {
    if (type instanceof StringType) {
      return UTF8String::fromString;
    }
    return converters.computeIfAbsent(
        type,
        missing -> {
          Function<String, Object> strict = strict(type);
          boolean isNumber = type instanceof NumericType;
          return text -> {
            String bare = text.trim();
            require(!isNumber || bare.length() <= LONGEST_NUMBER);
            return bare.isEmpty() ? null : strict.apply(bare);
          };
        });
  }

  /** Only a type that somebody chose may round a fraction, or take a code for a number. */
  public Function<String, @Nullable Object> converter(DataType type, boolean isGuess) {
    Function<String, @Nullable Object> converter = converter(type);
    if (!isGuess || !(type instanceof NumericType)) {
      return converter;
    }
    boolean rounds = type instanceof DoubleType || type instanceof FloatType;
    return text -> {
      Object value = converter.apply(text);
      if (value != null) {
        String bare = text.trim();
        require(
            !isCode(bare) && (!rounds || NumberWidths.keepsDigits(plain(bare), (Number) value)));
      }
      return value;
    };
  }

  /** A number would not keep the start of 01067 or +4712. */
  private static boolean isCode(String text) {
    return text.startsWith("+")
        || (text.length() > 1 && text.charAt(0) == '0' && isDigit(text.charAt(1)));
  }

  /** The type that a column can get in place to hold a text too; its own if there is none. */
  DataType widerFor(String text, DataType type) {
    if (type instanceof DateType) {
      return fits(text, DataTypes.TimestampNTZType) ? DataTypes.TimestampNTZType : type;
    }
    try {
      require(
          type instanceof NumericType && text.length() <= LONGEST_NUMBER && !isCode(text.trim()));
      return NumberWidths.toHold(type, exact(text.trim()));
    } catch (IllegalArgumentException noNumber) {
      return type;
    }
  }

  private Function<String, Object> strict(DataType type) {
    if (type instanceof DecimalType decimal) {
      return text ->
          Decimal.apply(
              exact(text).setScale(decimal.scale(), RoundingMode.UNNECESSARY),
              decimal.precision(),
              decimal.scale());
    }
    return switch (type.typeName()) {
      case "long" -> this::whole;
      case "integer" -> text -> Math.toIntExact(whole(text));
      case "short" -> text -> BigDecimal.valueOf(whole(text)).shortValueExact();
      case "byte" -> text -> BigDecimal.valueOf(whole(text)).byteValueExact();
      case "double" -> this::real;
      case "float" ->
          text -> {
            double wide = real(text);
            require(Float.isFinite((float) wide) == Double.isFinite(wide));
            require((float) wide == wide || digits(plain(text)) == 0);
            return (float) wide;
          };
      case "date" -> options.get("dateformat").isPresent() ? sparks(type) : TextValues::isoDate;
      case "timestamp" -> time(type, "timestampformat");
      case "timestamp_ntz" -> orMidnight(time(type, "timestampntzformat"));
      case "void" ->
          text -> {
            throw new IllegalArgumentException("The column has no type yet");
          };
      case "binary" -> text -> text.getBytes(StandardCharsets.UTF_8);
      default -> sparks(type);
    };
  }

  private Function<String, Object> sparks(DataType type) {
    Map<String, String> settings =
        options.only("timezone", "locale", "dateformat", "timestampformat", "timestampntzformat");
    settings.put("enableDateTimeParsingFallback", "false");
    CSVOptions parsing = new CSVOptions(Scala.map(settings), false, "UTC");
    Function<String, Object> parser =
        new UnivocityParser(new StructType(), parsing).makeConverter("value", type, true)::apply;
    return text -> {
      try {
        return parser.apply(text);
      } catch (Exception misfit) { // Some are checked, though Scala declares none.
        throw new IllegalArgumentException(misfit);
      }
    };
  }

  private Function<String, Object> time(DataType type, String pattern) {
    Function<String, Object> parser = sparks(type);
    if (options.get(pattern).isPresent()) {
      return parser;
    }
    return text -> {
      require(startsWithIsoDate(text));
      return parser.apply(text);
    };
  }

  /** A column that was widened from DATE still gets dates, in their own format. */
  private Function<String, Object> orMidnight(Function<String, Object> time) {
    Function<String, Object> date = strict(DataTypes.DateType);
    return text -> {
      try {
        return time.apply(text);
      } catch (IllegalArgumentException noTime) {
        return TimeUnit.DAYS.toMicros((Integer) date.apply(text));
      }
    };
  }

  private static boolean startsWithIsoDate(String text) {
    return text.length() >= 10 && text.charAt(4) == '-' && text.charAt(7) == '-';
  }

  private static Object isoDate(String text) {
    int second = 7;
    if (text.length() != 10 || !startsWithIsoDate(text)) {
      require(ISO_DATE.matcher(text).matches());
      second = text.lastIndexOf(text.charAt(4));
    }
    return (int)
        LocalDate.of(
                Integer.parseUnsignedInt(text, 0, 4, 10),
                Integer.parseUnsignedInt(text, 5, second, 10),
                Integer.parseUnsignedInt(text, second + 1, text.length(), 10))
            .toEpochDay();
  }

  private long whole(String text) {
    if (digits(text) > 0) {
      return Long.parseLong(text);
    }
    // 12.0 is twelve, but 12.000 may be twelve thousand.
    require(
        !text.matches("-?\\d{1,3}\\.000")
            || grouped != null
            || options.get("decimalseparator").isPresent());
    return exact(text).longValueExact();
  }

  private double real(String text) {
    char last = text.charAt(text.length() - 1);
    if (!isDigit(last) && last != point) {
      return Objects.requireNonNull(specials.get(text));
    }
    String plain = plain(text);
    double value = Double.parseDouble(plain);
    require(Double.isFinite(value) && plain.indexOf('x') < 0);
    // A long id must not lose its last digits.
    require(
        Math.abs(value) < 1e15
            || digits(plain) == 0
            || new BigDecimal(plain).compareTo(new BigDecimal(value)) == 0);
    return value;
  }

  private BigDecimal exact(String text) {
    BigDecimal value = new BigDecimal(plain(text));
    require(Math.abs(value.scale()) < 1000); // Rescaling 1e999999999 would never end.
    return value;
  }

  /** With a point for the fraction, and nothing between the thousands. */
  private String plain(String text) {
    String number = text;
    if (grouped != null) {
      Matcher parts = grouped.matcher(text);
      if (parts.matches()) {
        number = parts.group(1).replaceAll("[^-+\\d]", "") + Objects.toString(parts.group(2), "");
      }
    }
    // Swapped, so that a point where a comma is expected fails to parse.
    return point == '.' ? number : number.replace('.', '?').replace(point, '.');
  }

  /** How many digits a whole number has; 0 for any other text. */
  private static int digits(String text) {
    int start = text.charAt(0) == '-' ? 1 : 0;
    for (int index = start; index < text.length(); index++) {
      if (!isDigit(text.charAt(index))) {
        return 0;
      }
    }
    return text.length() - start;
  }

  private static boolean isDigit(char character) {
    return character >= '0' && character <= '9';
  }

  /** The narrowest kind that keeps all of a text, which is trimmed and not empty. */
  Kind kindOf(String text) {
    Kind time = hasPatterns ? timeKindOf(text) : Kind.TEXT;
    if (time != Kind.TEXT) {
      return time;
    }
    if (startsWithIsoDate(text) || (text.length() > 4 && text.charAt(4) == '/')) {
      return timeKindOf(text);
    }
    if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
      return Kind.BOOLEAN;
    }
    return specials.containsKey(text) ? Kind.FRACTION : numberKindOf(plain(text));
  }

  public Kind timeKindOf(String text) {
    boolean mayBeDate = text.length() <= 10 || options.get("dateformat").isPresent();
    if (mayBeDate && !options.isOff("preferdate") && fits(text, DataTypes.DateType)) {
      return Kind.DATE;
    }
    return fits(text, DataTypes.TimestampType) ? Kind.TIMESTAMP : Kind.TEXT;
  }

  /** A leading zero or plus, and more digits than a number holds, make it a code. */
  public static Kind numberKindOf(String text) {
    if (text.length() > LONGEST_NUMBER) {
      return Kind.TEXT;
    }
    int digits = digits(text);
    if (digits == 0) {
      return FRACTION.matcher(text).matches() && isPrintedDouble(text) ? Kind.FRACTION : Kind.TEXT;
    }
    if (digits > 1 && text.charAt(text.length() - digits) == '0') {
      return Kind.TEXT;
    }
    if (digits < 10) {
      return Kind.INT;
    }
    int bits = new BigInteger(text).bitLength();
    return bits >= Long.SIZE
        ? Kind.TEXT
        : digits > EXACT_DIGITS ? Kind.WIDE_LONG : bits >= Integer.SIZE ? Kind.LONG : Kind.INT;
  }

  public static boolean isPrintedDouble(String text) {
    if (NumberWidths.isShort(text)) {
      return true;
    }
    try {
      return new BigDecimal(text).stripTrailingZeros().precision() <= PRINTED_DIGITS
          && Double.isFinite(Double.parseDouble(text))
          && NumberWidths.keepsDigits(text, Double.parseDouble(text));
    } catch (NumberFormatException | ArithmeticException hugeExponent) {
      return false;
    }
  }

  private boolean fits(String text, DataType type) {
    try {
      return converter(type).apply(text) != null;
    } catch (RuntimeException misfit) {
      return false;
    }
  }

  /** The option that would settle what a text means, if it looks like a date or a number. */
  static Optional<String> settledBy(String text) {
    if (DOUBTFUL_DATE.matcher(text).matches()) {
      return Optional.of(text.contains(":") ? "timestampFormat" : "dateFormat");
    }
    return text.length() <= LONGEST_NUMBER
            && DOUBTFUL_NUMBER.matcher(text).matches()
            && digits(text) == 0
            && numberKindOf(text) == Kind.TEXT
            && !text.matches("-?\\d+\\.\\d+")
        ? Optional.of("decimalSeparator or thousandsSeparator")
        : Optional.empty();
  }

  private static void require(boolean fits) {
    if (!fits) {
      throw new IllegalArgumentException("The value does not fit");
    }
  }
}
