package io.sluice.ingest.csv;

import com.univocity.parsers.common.TextParsingException;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import io.sluice.ingest.text.TextLines;
import io.sluice.ingest.text.TextLines.Line;
import io.sluice.interop.Scala;
import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.csv.CSVOptions;
import org.jspecify.annotations.Nullable;

/**
 * Joins lines into CSV records, and has Spark's parser cut those with quotes into cells. Left to
 * itself, that parser either ends a record at each line break, or lets one stray quote swallow the
 * rest of the file.
 */
public final class CsvSyntax {
  enum Quoting {
    CLEAN,
    /** Clean if a backslash escapes a quote, as Spark writes them. */
    BACKSLASH,
    /** Text follows a closing quote. */
    STRAY,
    OPEN,
    /** By maxColumns, maxCharsPerColumn or unescapedQuoteHandling. All its text is one cell. */
    REFUSED
  }

  /**
   * An empty cell may be null. A comment has no cells.
   *
   * @param typed the cells that a workbook stores as numbers or dates, whose text is in ISO form
   */
  @SuppressWarnings("ArrayRecordComponent") // Made for every row, and never compared.
  public record Cells(
      @Nullable String[] values,
      String text,
      Quoting quoting,
      Line first,
      Line last,
      @Nullable BitSet typed) {
    Cells(@Nullable String[] values, String text, Quoting quoting, Line first, Line last) {
      this(values, text, quoting, first, last, null);
    }

    public static Cells ofSheet(@Nullable String[] values, BitSet typed, int row) {
      String text = StringUtils.join(values, ',');
      Line line = new Line(text, "", row, row + 1L, row);
      return new Cells(values, text, Quoting.CLEAN, line, line, typed);
    }

    public boolean isTyped(int index) {
      return typed != null && typed.get(index);
    }

    List<String> filled() {
      return IntStream.range(0, width())
          .mapToObj(this::trimmed)
          .filter(cell -> !cell.isEmpty())
          .toList();
    }

    /** Up to the last cell that is filled. */
    int usedWidth() {
      int used = width();
      while (used > 0 && trimmed(used - 1).isEmpty()) {
        used--;
      }
      return used;
    }

    public int width() {
      return values.length;
    }

    String trimmed(int index) {
      String value = index < values.length ? values[index] : null;
      return value == null ? "" : ColumnNames.trimmed(value);
    }

    /** A lone pair of quotes is how a row with one NULL is written. */
    public boolean isEmpty() {
      for (String value : values) {
        if (value != null && !value.isBlank()) {
          return false;
        }
      }
      return quoting != Quoting.OPEN && (values.length != 1 || text.isBlank());
    }
  }

  static final String REFUSAL = "breaks maxColumns, maxCharsPerColumn or unescapedQuoteHandling";

  private static final int LONGEST_RECORD = 8 << 20;

  private final FileOptions options;
  private final CSVOptions spark;
  private final String separator;
  private final char quote;
  private final String lineEnding;
  private final boolean mayJoinLines;
  private final boolean needsParser;
  private final Map<Character, CsvParser> parsers = new HashMap<>();
  private int lastWidth = 8;

  /**
   * By escape, where a search for a closing quote ended in vain. One from an earlier line would
   * too.
   */
  private final Map<Character, Long> openUntil = new HashMap<>();

  private @Nullable TextLines searched;

  /** The options name the separator. Inside a value, the file's line ending becomes LF. */
  CsvSyntax(FileOptions options, String lineEnding) {
    Map<String, String> settings = new HashMap<>(options.values());
    // Standard CSV doubles a quote; Spark expects a backslash before it.
    settings.putIfAbsent("escape", settings.getOrDefault("quote", "\""));
    settings.keySet().removeAll(List.of("encoding", "multiline", "linesep"));
    this.options = options;
    this.spark = new CSVOptions(Scala.map(settings), false, "UTC");
    this.separator = spark.delimiter();
    this.quote = spark.quote();
    this.lineEnding = lineEnding.matches("[\r\n]+") ? lineEnding : "\n";
    this.mayJoinLines = !options.isOff("multiline");
    this.needsParser =
        spark.ignoreLeadingWhiteSpaceInRead()
            || spark.ignoreTrailingWhiteSpaceInRead()
            || !options.only("maxcolumns", "maxcharspercolumn").isEmpty();
  }

  String separator() {
    return separator;
  }

  @Nullable Cells next(TextLines lines) throws IOException {
    Line line = lines.next();
    if (line == null) {
      return null;
    }
    String text = line.text();
    if (spark.isCommentSet() && !text.isEmpty() && text.charAt(0) == spark.comment()) {
      return new Cells(new String[0], "", Quoting.CLEAN, line, line);
    }
    if (quote == 0 || text.indexOf(quote) < 0) {
      return needsParser
          ? parse(text, spark.escape(), Quoting.CLEAN, line, line)
          : new Cells(split(text), text, Quoting.CLEAN, line, line);
    }
    if (!lines.equals(searched)) {
      searched = lines;
      openUntil.clear();
    }
    Cells standard = quoted(line, lines, spark.escape(), Quoting.CLEAN);
    if (standard.quoting() != Quoting.CLEAN && options.get("escape").isEmpty()) {
      Cells escaped = quoted(line, lines, '\\', Quoting.BACKSLASH);
      return escaped.quoting() == Quoting.BACKSLASH ? escaped : standard;
    }
    return standard;
  }

  /** Takes further lines only if they close the quote properly. */
  private Cells quoted(Line first, TextLines lines, char escape, Quoting ifClean)
      throws IOException {
    Quoting own = scan(first.text(), false, escape);
    if (own == Quoting.OPEN
        && mayJoinLines
        && first.start() >= openUntil.getOrDefault(escape, 0L)) {
      List<Line> taken = new ArrayList<>();
      StringBuilder text = new StringBuilder(first.text());
      int longest = options.isOn("multiline") ? Integer.MAX_VALUE / 4 : LONGEST_RECORD;
      Quoting state = own;
      Line last = first;
      while (state == Quoting.OPEN && text.length() < longest) {
        Line line = lines.next();
        if (line == null) {
          break;
        }
        taken.add(line);
        text.append(last.ending().equals(lineEnding) ? "\n" : last.ending()).append(line.text());
        state = scan(line.text(), true, escape);
        last = line;
      }
      if (state == Quoting.CLEAN) {
        return parse(text.toString(), escape, ifClean, first, last);
      }
      openUntil.put(escape, last.start());
      lines.giveBack(taken);
    }
    return parse(first.text(), escape, own == Quoting.CLEAN ? ifClean : own, first, first);
  }

  /** Only a quote at a cell's start opens it: 5" is a length. */
  private Quoting scan(String line, boolean startsQuoted, char escape) {
    int index = 0;
    for (boolean isQuoted = startsQuoted; ; isQuoted = false) {
      if (!isQuoted) {
        index = spark.ignoreLeadingWhiteSpaceInRead() ? afterSpaces(line, index) : index;
        isQuoted = index < line.length() && line.charAt(index) == quote;
        index = isQuoted ? index + 1 : line.indexOf(separator, index);
      }
      if (isQuoted) {
        index = closingQuote(line, index, escape);
        if (index < 0) {
          return Quoting.OPEN;
        }
        index = afterSpaces(line, index + 1);
      }
      if (index < 0 || index == line.length()) {
        return Quoting.CLEAN;
      }
      if (!line.startsWith(separator, index)) {
        return Quoting.STRAY;
      }
      index += separator.length();
    }
  }

  private int closingQuote(String line, int from, char escape) {
    int index = from;
    while (index < line.length()) {
      char current = line.charAt(index);
      if (current == escape
          && index + 1 < line.length()
          && (line.charAt(index + 1) == quote || line.charAt(index + 1) == escape)) {
        index++;
      } else if (current == quote) {
        return index;
      }
      index++;
    }
    return -1;
  }

  private int afterSpaces(String line, int from) {
    int index = from;
    while (index < line.length()
        && line.charAt(index) == ' '
        && !line.startsWith(separator, index)) {
      index++;
    }
    return index;
  }

  private @Nullable String[] split(String text) {
    @Nullable String[] cells = new String[lastWidth];
    int count = 0;
    for (int from = 0; from <= text.length(); count++) {
      int end =
          separator.length() == 1
              ? text.indexOf(separator.charAt(0), from)
              : text.indexOf(separator, from);
      end = end < 0 ? text.length() : end;
      cells = count < cells.length ? cells : Arrays.copyOf(cells, 2 * count);
      cells[count] = end == from ? null : text.substring(from, end);
      from = end + separator.length();
    }
    lastWidth = count;
    return count == cells.length ? cells : Arrays.copyOf(cells, count);
  }

  private Cells parse(String text, char escape, Quoting quoting, Line first, Line last) {
    try {
      String[] cells = parsers.computeIfAbsent(escape, this::parser).parseLine(text);
      return new Cells(cells == null ? new String[0] : cells, text, quoting, first, last);
    } catch (TextParsingException refused) {
      parsers.remove(escape);

      return new Cells(new String[] {text}, text, Quoting.REFUSED, first, last);
    }
  }

  private CsvParser parser(char escape) {
    CsvParserSettings settings = spark.asParserSettings();
    settings.getFormat().setQuoteEscape(escape);
    String ending = options.get("linesep").filter(end -> end.length() == 1).orElse("\n");
    settings.getFormat().setLineSeparator(ending);
    settings.getFormat().setNormalizedNewline(ending.charAt(0));
    settings.setCommentProcessingEnabled(false);
    settings.setNullValue(null);
    settings.setInputBufferSize(1 << 15);
    return new CsvParser(settings);
  }
}
