package io.sluice.ingest.csv;

import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.ingest.text.TextLines.Line;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How one CSV file is laid out, as told from its first lines.
 *
 * @param columns the header's names, or {@code _c0} and so on if it has none
 * @param width how many cells a whole record has
 * @param dataStart the offset of the first line below the header
 * @param linesAbove how many lines come before that one
 */
public record CsvLayout(
    CsvSyntax syntax, List<String> columns, int width, long dataStart, long linesAbove) {

  private static final List<String> SEPARATORS = List.of(",", ";", "\t", "|");
  private static final Pattern SEPARATOR_LINE = Pattern.compile("(?i)\"?sep=([^\"])\"?[,;\\s]*");

  /** Takes the keys of the columns that are expected, and adds what it detects to the notes. */
  public static CsvLayout detect(
      SavedText text, FileOptions given, Set<String> expected, Set<String> notes)
      throws IOException {
    List<Line> sample = sample(text, given);
    FileOptions options = given;
    Matcher declared = SEPARATOR_LINE.matcher(sample.isEmpty() ? "" : sample.get(0).text());
    if (declared.matches()) {
      notes.add("a 'sep=' line");
      options =
          options.with("sep", options.get("sep").orElse(declared.group(1).replace("\\", "\\\\")));
      sample = sample.subList(1, sample.size());
    }
    String ending = sample.isEmpty() ? "\n" : sample.get(0).ending();
    if (ending.startsWith("\r")) {
      notes.add(ending.length() == 1 ? "CR line ends" : "CRLF line ends");
    }
    List<CsvSample> readings = new ArrayList<>();
    for (String separator : options.get("sep").map(List::of).orElse(SEPARATORS)) {
      if (readings.isEmpty() || sample.stream().anyMatch(line -> line.text().contains(separator))) {
        readings.add(
            CsvSample.read(text, sample, options.with("sep", separator), ending, expected));
      }
    }
    CsvSample best = choose(readings, text, options.isOn("header"));
    checkHeader(best, readings, text);
    String separator = best.syntax().separator();
    if (given.get("sep").isEmpty() && !separator.equals(",")) {
      notes.add("the separator " + shown(separator));
    }
    if (best.isPadded() && options.get("ignoreleadingwhitespace").isEmpty()) {
      notes.add("a space after each separator");
      best =
          CsvSample.read(
              text,
              sample,
              best.options().with("ignoreleadingwhitespace", "true"),
              ending,
              expected);
    }
    List<String> names = best.head().columns(text.file(), notes);
    best.describe(notes);
    return of(best, names);
  }

  private static List<Line> sample(SavedText text, FileOptions options) throws IOException {
    int skipped = options.get("skiprows").map(Integer::parseInt).orElse(0);
    String comment = options.get("comment").orElse("");
    List<Line> sample = new ArrayList<>();
    try (TextLines lines = text.lines(0, 0)) {
      int filled = 0;
      for (Line line = lines.next();
          line != null && filled < TableHead.SAMPLE_SIZE;
          line = lines.next()) {
        if (line.number() > skipped) {
          sample.add(line);
          boolean isEmpty = line.text().chars().allMatch(each -> ",;| \t".indexOf(each) >= 0);
          filled += isEmpty || (!comment.isEmpty() && line.text().startsWith(comment)) ? 0 : 1;
        }
      }
    }
    return sample;
  }

  private static CsvSample choose(List<CsvSample> readings, SavedText text, boolean hasHeader) {
    Comparator<CsvSample> fit =
        Comparator.comparingInt(CsvSample::expectedNames)
            .thenComparingDouble(CsvSample::regularity);
    Comparator<CsvSample> order = fit.thenComparingInt(CsvSample::width);
    CsvSample best = Collections.max(readings, order);
    for (CsvSample other : readings) {
      List<String> both = List.of(best.syntax().separator(), other.syntax().separator());
      // Without a header, 1,5;2,5 may be two numbers or three.
      boolean isRival =
          order.compare(best, other) == 0
              || (!hasHeader
                  && fit.compare(best, other) == 0
                  && both.containsAll(List.of(",", ";")));
      if (isRival && !both.get(0).equals(both.get(1)) && other.width() > 1) {
        throw FilePiece.unclear(
            text.file(),
            "its separator could be %s or %s".formatted(shown(both.get(0)), shown(both.get(1))),
            "Name it in reader_kwargs, as in {sep: ';'}.");
      }
    }
    return best;
  }

  /** A header that the parser refuses must not pass for a single column under another separator. */
  private static void checkHeader(CsvSample best, List<CsvSample> readings, SavedText text) {
    for (CsvSample reading : best.width() == 1 ? readings : List.<CsvSample>of()) {
      if (reading.width() == 1 && reading.rows().get(0).quoting() == CsvSyntax.Quoting.REFUSED) {
        throw text.unreadable(
            reading.rows().get(0).first().place() + " " + CsvSyntax.REFUSAL,
            "Correct it, or change that option in reader_kwargs.");
      }
    }
  }

  private static CsvLayout of(CsvSample sample, List<String> names) {
    if (sample.rows().isEmpty()) {
      return new CsvLayout(sample.syntax(), List.of(), 0, Long.MAX_VALUE, 0);
    }
    Cells top = sample.rows().get(0);
    if (!sample.options().isOn("header")) {
      return new CsvLayout(
          sample.syntax(), names, top.width(), top.first().start(), top.first().number() - 1);
    }
    return new CsvLayout(
        sample.syntax(), names, top.width(), top.last().end(), top.last().number());
  }

  private static String shown(String separator) {
    return separator.equals("\t") ? "tab" : "'" + separator + "'";
  }
}
