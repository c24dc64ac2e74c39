package io.sluice.load;

import com.univocity.parsers.common.TextParsingException;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import com.univocity.parsers.csv.UnescapedQuoteHandling;
import io.sluice.spec.Fixture;
import io.sluice.spec.Limit;
import io.sluice.spec.Location;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Reads a fixture's rows: a list of maps, CSV text, or the path of a CSV file. */
record FixtureRows(YamlFile file, Problems problems) {
  /** Rows as they are written, before any type is known. */
  record Table(Fixture.Rows rows, List<Yaml.Mapping> written) {}

  Optional<Table> read(Yaml value) {
    if (value instanceof Yaml.Sequence list) {
      List<Yaml.Mapping> rows =
          list.items().stream().flatMap(row -> problems.mapping(row, "a row").stream()).toList();
      return Optional.of(
          table(
              value.location(),
              rows.stream().flatMap(row -> row.entries().stream()).map(Yaml.Entry::key).toList(),
              rows));
    }
    if (value instanceof Yaml.Text text && text.text().contains("\n")) {
      return csv(text, value.location());
    }
    if (value instanceof Yaml.Text path && path.text().matches("(?i).*\\.csv")) {
      return locate(path).map(csv -> new Includes(problems).text(csv, path.location())).orElse(null)
              instanceof Yaml.Text text
          ? csv(text, value.location())
          : Optional.empty();
    }
    if (!(value instanceof Yaml.Refused)) {
      problems.invalid(
          value.location(),
          "these are no rows",
          "Write a list such as [{id: 1}], [] for none, CSV with a header below a |, or the path of"
              + " a .csv file.");
    }
    return Optional.empty();
  }

  Optional<Fixture.Text> schema(Yaml value) {
    return new SchemaParser(problems)
        .parse(value)
        .map(ddl -> new Fixture.Text(ddl, value.location()));
  }

  /** A path starts at the folder of the fixture file. */
  Optional<YamlFile> locate(Yaml.Text path) {
    Optional<YamlFile> found = Places.pathOf(path, problems).map(file::include);
    if (found.isPresent() && !Files.exists(found.get().path())) {
      problems.invalid(
          path.location(),
          "there is no file '%s'".formatted(found.get().shown()),
          "A path starts at the folder of the file that names it.");
      return Optional.empty();
    }
    return found;
  }

  private Table table(Location location, List<String> columns, List<Yaml.Mapping> rows) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    return new Table(
        new Fixture.Rows(
            location,
            columns.stream().filter(seen::add).toList(),
            rows.stream().map(new InlineDataParser(problems)::struct).toList()),
        rows);
  }

  private Optional<Table> csv(Yaml.Text text, Location namedAt) {
    int earlier = problems.count();
    List<Line> lines = linesOf(text);
    List<String> header =
        lines.isEmpty()
            ? List.of()
            : lines.get(0).cells().stream().map(name -> name.orElse("")).toList();
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    if (problems.count() == earlier
        && (header.isEmpty()
            || header.stream().anyMatch(name -> name.isBlank() || !names.add(name)))) {
      problems.invalid(
          text.location(),
          "the CSV's header is missing, or lacks or repeats a name",
          "Name each column once in the first line.");
    }
    if (problems.count() > earlier) {
      return Optional.empty();
    }
    List<Yaml.Mapping> rows = new ArrayList<>();
    for (Line line : lines.subList(1, lines.size())) {
      Location at = line.location();
      if (line.cells().size() != header.size()) {
        problems.invalid(
            at,
            "the row has %d values, but the header has %d"
                .formatted(line.cells().size(), header.size()),
            "Give each column a value; an empty one is NULL. Quote a value that has a comma.");
        continue;
      }
      List<Yaml.Entry> entries = new ArrayList<>();
      for (Optional<String> cell : line.cells()) {
        entries.add(
            new Yaml.Entry(
                header.get(entries.size()),
                at,
                cell.<Yaml>map(value -> new Yaml.Text(value, at)).orElse(new Yaml.Null(at))));
      }
      rows.add(new Yaml.Mapping(entries, at));
    }
    return Optional.of(table(namedAt, header, rows));
  }

  private record Line(Location location, List<Optional<String>> cells) {}

  /** Spaces around a value are dropped, so that columns can be aligned; quotes keep them. */
  private List<Line> linesOf(Yaml.Text text) {
    CsvParserSettings settings = new CsvParserSettings();
    settings.getFormat().setLineSeparator("\n");
    settings.setCommentProcessingEnabled(false);
    settings.setEmptyValue("");
    settings.setMaxCharsPerColumn(-1);
    settings.setMaxColumns(Limit.COLUMNS.most());
    settings.setInputBufferSize(1 << 10);
    settings.setReadInputOnSeparateThread(false);
    settings.setUnescapedQuoteHandling(UnescapedQuoteHandling.RAISE_ERROR);
    CsvParser parser = new CsvParser(settings);
    List<Line> lines = new ArrayList<>();
    StringBuilder record = new StringBuilder();
    int number = 0;
    Location start = text.location();
    long quotes = 0;
    // Record by record: the parser neither tells where one starts, nor refuses an open quote.
    for (String line : text.text().lines().toList()) {
      if (record.isEmpty()) {
        start = text.location().linesBelow(text.is(Yaml.Trait.KEEPS_LINES) ? number : 0);
      }
      number++;
      record.append(line).append('\n');
      quotes += line.chars().filter(each -> each == '"').count();
      if (quotes % 2 == 0) {
        try {
          String[] cells = record.toString().isBlank() ? null : parser.parseLine(record.toString());
          if (cells != null) {
            problems.budget().spend(1 + cells.length, start);
            lines.add(new Line(start, Arrays.stream(cells).map(Optional::ofNullable).toList()));
          }
        } catch (TextParsingException malformed) {
          Budget.require(Limit.COLUMNS, malformed.getColumnIndex(), start);
          break;
        }
        record.setLength(0);
      }
    }
    if (!record.isEmpty()) {
      problems.invalid(
          start,
          "a quote in the CSV is not closed, or stands inside a value",
          "Quote the whole value, and double each quote in it.");
    }
    return lines;
  }
}
