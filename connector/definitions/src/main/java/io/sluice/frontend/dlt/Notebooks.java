package io.sluice.frontend.dlt;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.definition.yaml.IdleClauses;
import io.sluice.definition.yaml.Includes;
import io.sluice.definition.yaml.LoadBudget;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.definition.yaml.YamlFile;
import io.sluice.error.Limit;
import io.sluice.error.Location;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Gives the SQL of a file, cell by cell, and hands its Python on. Prose and magic commands are left
 * out, and other code is refused.
 */
record Notebooks(Consumer<Yaml.Text> python, IdleClauses idle, Problems problems) {
  private static final Pattern COMMAND = Pattern.compile("-- COMMAND -{3,}\\s*");
  private static final Pattern MAGIC = Pattern.compile("(?m)^-- MAGIC ?");
  private static final Pattern LANGUAGE =
      Pattern.compile("\\A(?:\\s*+(?:--[^\\n]*+|#[^\\n]*+))*+\\s*+%([\\w-]+)");
  private static final Pattern PYTHON_CODE =
      Pattern.compile("(?m)^[ \\t]*(?:[^#\\s]|# MAGIC %(?!md))");

  private static final Pattern PYTHON_MAGIC = Pattern.compile("(?m)^# MAGIC %(?!md|pip)(\\w+)");

  /** Code that is meant to define datasets, which would be missing if it were skipped. */
  private static final Pattern PIPELINE_API =
      Pattern.compile("(?m)^\\h*(?:@(?:dlt|dp)\\.|(?:import|from)\\h.*\\b(?:dlt|pipelines)\\b)");

  private static final String REMEDY =
      "Write it in SQL or Python, or take it out of the pipeline's sources.";

  private record Cell(String type, Yaml.Text source) {}

  static boolean declares(Yaml.Text code) {
    return PIPELINE_API.matcher(code.text()).find();
  }

  List<Yaml.Text> cellsOf(YamlFile file) {
    String name = file.path().toString().toLowerCase(Locale.ROOT);
    if (name.endsWith(".sql")) {
      return new Includes(problems).read(file, "Correct the path.") instanceof Yaml.Text sql
          ? ofSource(sql)
          : List.of();
    }
    try {
      if (name.endsWith(".ipynb")) {
        return ofJupyter(file);
      }
      if (new Includes(problems).text(file, file.line(0)) instanceof Yaml.Text code) {
        if (name.endsWith(".py")) {
          ofPython(code);
        } else {
          refuseCode(code, "a Scala file");
        }
      }
    } catch (JacksonException malformed) {
      int line = malformed.getLocation() == null ? 0 : malformed.getLocation().getLineNr();
      problems.invalid(
          file.line(Math.max(0, line)), "the notebook is not valid JSON", "Export it again.");
    } catch (IOException unreadable) {
      problems.invalid(
          file.line(0),
          "the file cannot be read: " + unreadable,
          "Check its path and permissions.");
    }
    return List.of();
  }

  /** An exported notebook has its magic commands in comments. */
  private void ofPython(Yaml.Text code) {
    Matcher magic = PYTHON_MAGIC.matcher(code.text());
    while (magic.find()) {
      noteSkipped(code.locationAt(magic.start()), magic.group(1));
    }
    python.accept(new Yaml.Text(code.text(), new Location(code.location().file(), 1)));
  }

  private void noteSkipped(Location at, String language) {
    idle.add(at, "%%%s cells (a pipeline on Databricks skips them too)".formatted(language));
  }

  private List<Yaml.Text> ofSource(Yaml.Text file) {
    problems.budget().spend(file.text().lines().count() / 4, file.location());
    List<String> lines = file.text().lines().toList();
    List<Yaml.Text> cells = new ArrayList<>();
    int start = 0;
    for (int index = 0; index <= lines.size(); index++) {
      if (index == lines.size() || COMMAND.matcher(lines.get(index)).matches()) {
        String text = String.join("\n", lines.subList(start, index));
        Location location = file.location().linesBelow(start);
        Yaml.Text bare =
            new Yaml.Text(MAGIC.matcher(text).replaceAll(""), location, Yaml.Trait.KEEPS_LINES);
        Yaml.Text cell = new Yaml.Text(text, location, Yaml.Trait.KEEPS_LINES);
        boolean isAllComment =
            text.lines().allMatch(line -> line.isBlank() || line.startsWith("--"));
        sqlOf(isAllComment && LANGUAGE.matcher(bare.text()).find() ? bare : cell, "sql")
            .ifPresent(cells::add);
        if (!isAllComment) {
          refuseMagicAmidSql(cell);
        }
        start = index + 1;
      }
    }
    return cells;
  }

  /** To SQL it is a comment, and would be lost. */
  private void refuseMagicAmidSql(Yaml.Text cell) {
    Matcher magic =
        Pattern.compile("(?m)^-- MAGIC (%(?:python|scala|run|sql))\\b").matcher(cell.text());
    if (magic.find()) {
      problems.invalid(
          cell.locationAt(magic.start()),
          "%s shares a cell with SQL".formatted(magic.group(1)),
          "Remove it, or part the two with -- COMMAND ----------.");
    }
  }

  private Optional<Yaml.Text> sqlOf(Yaml.Text cell, String usualLanguage) {
    Matcher magic = LANGUAGE.matcher(cell.text());
    if (!magic.find()) {
      if (usualLanguage.equalsIgnoreCase("sql")) {
        return Optional.of(cell);
      }
      if (usualLanguage.matches("(?i)python3?")) {
        python.accept(cell);
      } else {
        refuseCode(cell, "a %s cell".formatted(usualLanguage));
      }
      return Optional.empty();
    }
    String language = magic.group(1).toLowerCase(Locale.ROOT);
    if (language.equals("sql")) {
      String sql = cell.text().substring(magic.end());
      return Optional.of(new Yaml.Text(sql, cell.locationAt(magic.end()), cell.traits()));
    }
    if (language.startsWith("md")) {
      return Optional.empty();
    }
    Location at = cell.locationAt(magic.start(1));
    boolean isPython = usualLanguage.matches("(?i)python3?");
    boolean declares = declares(cell);
    if (language.equals("python") && (isPython || declares)) {
      python.accept(new Yaml.Text(cell.text().substring(magic.end()), at));
    } else if (declares) {
      problems.unsupported(at, "a %%%s cell".formatted(language), REMEDY);
    } else if (!language.equals("pip")) {
      noteSkipped(at, language);
    }
    return Optional.empty();
  }

  private void refuseCode(Yaml.Text text, String what) {
    Matcher code = PYTHON_CODE.matcher(text.text());
    if (code.find()) {
      problems.unsupported(text.locationAt(code.start()), what, REMEDY);
    }
  }

  private List<Yaml.Text> ofJupyter(YamlFile file) throws IOException {
    List<Cell> cells = new ArrayList<>();
    Map<String, String> notes = new HashMap<>();
    boolean hasCells = false;
    try (JsonParser json = new JsonFactory().createParser(file.path().toFile())) {
      for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
        String place = json.getParsingContext().pathAsPointer().toString();
        hasCells |= place.equals("/cells");
        if (token == JsonToken.START_OBJECT && place.matches("/cells/\\d+")) {
          Cell cell = cell(json, file);
          problems.budget().spendOn(cell.source());
          cells.add(cell);
        } else if (token == JsonToken.VALUE_STRING
            && place.matches("/metadata/.*/(language|name)")) {
          notes.put(place, json.getText());
        }
      }
    }
    if (!hasCells) {
      problems.invalid(
          file.line(1), "the notebook has no 'cells'", "Export it again, in Jupyter's format 4.");
    }
    String language =
        Stream.of(
                "application~1vnd.databricks.v1+notebook/language",
                "language_info/name",
                "kernelspec/language")
            .flatMap(key -> Stream.ofNullable(notes.get("/metadata/" + key)))
            .findFirst()
            .orElse("sql");
    return cells.stream()
        .filter(cell -> cell.type().equals("code"))
        .flatMap(cell -> sqlOf(cell.source(), language).stream())
        .toList();
  }

  /** Jupyter writes each line of a cell on a line of the file. */
  private static Cell cell(JsonParser json, YamlFile file) throws IOException {
    String type = "code";
    StringBuilder source = new StringBuilder();
    List<Integer> lines = new ArrayList<>();
    while (json.nextToken() == JsonToken.FIELD_NAME) {
      String key = json.currentName();
      boolean isList = json.nextToken() == JsonToken.START_ARRAY;
      if (key.equals("cell_type")) {
        type = json.getText();
      }
      if (key.equals("source") && isList) {
        json.nextToken();
      }
      while (key.equals("source") && json.currentToken() == JsonToken.VALUE_STRING) {
        lines.add(json.currentTokenLocation().getLineNr());
        source.append(json.getText());
        LoadBudget.require(
            Limit.FILE_BYTES, source.length() + lines.size(), file.line(lines.get(0)));
        if (!isList) {
          break;
        }
        json.nextToken();
      }
      json.skipChildren();
    }
    Location start = file.line(lines.isEmpty() ? 0 : lines.get(0));
    return new Cell(
        type,
        lines.stream().distinct().count() > 1
            ? new Yaml.Text(source.toString(), start, Yaml.Trait.KEEPS_LINES)
            : new Yaml.Text(source.toString(), start));
  }
}
