package io.sluice.options;

import io.sluice.name.SheetRange;
import io.sluice.spec.FileOptions;
import java.nio.charset.Charset;
import java.time.DateTimeException;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The options that a file source takes, and the values of each. */
public final class FileOptionKeys {
  /** Options that change how Databricks or Spark go about their work, but never the rows. */
  public static final List<String> IDLE =
      words(
          "useNotifications useIncrementalListing useManagedFileEvents backfillInterval"
              + " validateOptions fetchParallelism region queueUrl samplingRatio enforceSchema"
              + " columnPruning inputBufferSize discardCachedInputRatio queueName connectionString"
              + " resourceGroup subscriptionId tenantId clientId clientSecret projectId"
              + " subscription");

  static final List<String> STREAM_ONLY =
      words(
          "maxFilesPerTrigger maxBytesPerTrigger latestFirst fileNameOnly maxFileAge maxCachedFiles"
              + " cleanSource sourceArchiveDir cleanSource.retentionDuration"
              + " cleanSource.moveDestination includeExistingFiles"
              + " allowOverwrites schemaLocation partitionColumns");

  /** Options of other readers, each with what to do instead. */
  static final Map<String, String> REFUSED =
      Map.of(
          "columnnameofcorruptrecord", "Set rescuedDataColumn, which takes malformed records too.",
          "badrecordspath", "Set rescuedDataColumn, and quarantine the rows where it is not NULL.",
          "prefersdecimal", "Give the column a DECIMAL type in schemaHints.",
          "dropfieldifallnull", "List the column under 'drops'.",
          "singlevariantcolumn", "Read the files as text, and call parse_json in a step.");

  static final Map<String, String> ALIASES =
      Map.of(
          "delimiter",
          "sep",
          "charset",
          "encoding",
          "inferschema",
          FileOptions.INFER_TYPES,
          "filenamepattern",
          "pathglobfilter",
          "headerrows",
          "header",
          "sheet_name",
          "dataaddress");

  /** The aliases that take other values than the option that they stand for. */
  static final List<String> CONVERTED = List.of("headerrows", "sheet_name");

  private static final String ANY =
      "format pathGlobFilter fileNamePattern recursiveFileLookup modifiedBefore modifiedAfter"
          + " basePath ignoreCorruptFiles ignoreMissingFiles timeZone keepColumnNames"
          + " useStrictGlobber";
  private static final String COLUMNS =
      " schemaHints schemaEvolutionMode rescuedDataColumn inferColumnTypes inferSchema mergeSchema"
          + " mode readerCaseSensitive";
  private static final String VALUES =
      " encoding charset locale dateFormat timestampFormat timestampNTZFormat decimalSeparator"
          + " thousandsSeparator preferDate multiLine";
  private static final Map<String, String> BY_FORMAT =
      Map.of(
          "csv",
              COLUMNS
                  + VALUES
                  + " header sep delimiter quote escape charToEscapeQuoteEscaping comment skipRows"
                  + " skipFooter lineSep nullValue emptyValue nanValue positiveInf negativeInf"
                  + " ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace unescapedQuoteHandling"
                  + " maxColumns maxCharsPerColumn",
          "json",
              COLUMNS
                  + VALUES
                  + " lineSep primitivesAsString inferTimestamp allowComments"
                  + " allowUnquotedFieldNames allowSingleQuotes allowNumericLeadingZeros"
                  + " allowNonNumericNumbers allowBackslashEscapingAnyCharacter"
                  + " allowUnquotedControlChars",
          "xml",
              COLUMNS
                  + VALUES
                  + " rowTag attributePrefix valueTag excludeAttribute ignoreNamespace"
                  + " ignoreSurroundingSpaces nullValue rowValidationXSDPath",
          "excel",
              COLUMNS
                  + " header headerRows dataAddress sheet_name skipRows skipFooter nullValue locale"
                  + " dateFormat timestampFormat timestampNTZFormat decimalSeparator"
                  + " thousandsSeparator preferDate",
          "parquet", COLUMNS + " datetimeRebaseMode int96RebaseMode",
          "orc", COLUMNS,
          "avro",
              COLUMNS
                  + " avroSchema avroSchemaUrl datetimeRebaseMode ignoreExtension"
                  + " enableStableIdentifiersForUnionType stableIdentifierPrefixForUnionType"
                  + " recursiveFieldMaxDepth",
          "text", " wholeText lineSep encoding charset",
          "binaryfile", "");

  private static final Pattern FLAG =
      Pattern.compile(
          "allow.*|ignore.*|infer.*|header|multiline|mergeschema|preferdate|wholetext|latestfirst|filenameonly|includeexistingfiles|recursivefilelookup|primitivesasstring|excludeattribute|keepcolumnnames|usestrictglobber|readercasesensitive");
  private static final Map<String, List<String>> CHOICES =
      Map.of(
          FileOptions.EVOLUTION,
          words("addNewColumns rescue failOnNewColumns none addNewColumnsWithTypeWidening"),
          "mode",
          words("PERMISSIVE DROPMALFORMED FAILFAST"),
          FileOptions.CLEANING,
          words("off archive delete move"),
          "unescapedquotehandling",
          words(
              "STOP_AT_CLOSING_QUOTE BACK_TO_DELIMITER STOP_AT_DELIMITER SKIP_VALUE RAISE_ERROR"));

  private FileOptionKeys() {}

  public static List<String> of(String format) {
    return Stream.of(words(ANY + BY_FORMAT.get(format)), STREAM_ONLY, IDLE)
        .flatMap(List::stream)
        .toList();
  }

  /** The formats that files can be read in. */
  public static List<String> formats() {
    return BY_FORMAT.keySet().stream().sorted().toList();
  }

  /** Which of those reads a format, as the user names it. */
  public static String readerOf(String format) {
    String lower = format.toLowerCase(Locale.ROOT);
    return List.of("jsonl", "ndjson").contains(lower) ? "json" : lower;
  }

  /** Without Auto Loader's prefix. */
  public static String bare(String key) {
    return key.replaceFirst("(?i)^cloudFiles\\.", "");
  }

  static String valueOfAlias(String alias, String value) {
    return switch (alias) {
      case "headerrows" -> String.valueOf(value.equals("1"));
      case "sheet_name" -> "'" + value.replace("'", "''") + "'";
      default -> value;
    };
  }

  /** What the option takes, if the value is not that. */
  static Optional<String> expected(String key, String value) {
    List<String> choices = FLAG.matcher(key).matches() ? words("true false") : CHOICES.get(key);
    if (choices != null) {
      return unless(
          choices.stream().anyMatch(value::equalsIgnoreCase),
          "one of " + String.join(", ", choices));
    }
    return switch (key) {
      case "maxfilespertrigger", "maxcolumns" ->
          unless(value.matches("[1-9]\\d{0,8}"), "a number above 0");
      case "headerrows" -> unless(value.matches("[01]"), "0 or 1");
      case "dataaddress" ->
          unless(
              parses(value, SheetRange::parse), "a sheet, a range or both, such as Sheet1!B2:F90");
      case "skiprows", "skipfooter", "maxcachedfiles" ->
          unless(value.matches("\\d{1,9}"), "a whole number");
      case "maxbytespertrigger" ->
          unless(value.matches("(?i)[1-9]\\d{0,17}([kmgt]b?|b)?"), "a size such as 10g");
      case FileOptions.RETENTION ->
          unless(
              value.matches("(?is).*[a-z]\\s*") && TimeSpans.parse(value).isPresent(),
              "a time such as 14 days");
      case "maxfileage" -> unless(TimeSpans.parse(value).isPresent(), "a time such as 90 days");
      case "decimalseparator" -> unless(value.matches("[.,]"), "'.' or ','");
      case "thousandsseparator" ->
          unless(value.matches("[.,'\\h]"), "'.', ',', an apostrophe or a space");
      case "quote", "escape", "comment" -> unless(value.length() <= 1, "one character");
      case "linesep" ->
          unless(value.matches("\\p{ASCII}|\r\n"), "one ASCII character, or CR and LF");
      case "sep", "sheet_name" -> unless(!value.isEmpty(), "at least one character");
      case FileOptions.RESCUED_COLUMN,
          FileOptions.HINTS,
          FileOptions.SCHEMA_LOCATION,
          FileOptions.MOVED_TO ->
          unless(!value.isBlank(), "some text");
      case "encoding" ->
          unless(parses(value, Charset::forName), "an encoding such as UTF-8 or windows-1252");
      case "timezone" ->
          unless(
              parses(value, zone -> ZoneId.of(zone, ZoneId.SHORT_IDS)),
              "a zone such as Europe/Oslo");
      case "modifiedbefore", "modifiedafter" ->
          unless(parses(value, LocalDateTime::parse), "a time such as 2024-01-31T13:00:00");
      // Spark refuses the week-based letters, but only once it meets a value.
      case "dateformat", "timestampformat", "timestampntzformat" ->
          unless(
              parses(value, DateTimeFormatter::ofPattern)
                  && !value.replaceAll("'[^']*'", "").matches(".*[YWwuecAnNp].*"),
              "a pattern such as dd/MM/yyyy or yyyy-MM-dd HH:mm");
      default -> Optional.empty();
    };
  }

  private static boolean parses(String value, Function<String, Object> parser) {
    try {
      return parser.apply(value) != null;
    } catch (IllegalArgumentException | DateTimeException invalid) {
      return false;
    }
  }

  private static Optional<String> unless(boolean isValid, String expected) {
    return isValid ? Optional.empty() : Optional.of(expected);
  }

  private static List<String> words(String text) {
    return List.of(text.split(" ", -1));
  }
}
