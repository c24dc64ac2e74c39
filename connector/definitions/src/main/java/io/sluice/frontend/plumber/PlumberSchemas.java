package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.sql.SqlMask;
import io.sluice.name.Names;
import io.sluice.pipeline.Notice;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a schema of a Lakehouse Plumber project: DDL, or a file of DDL or of columns. */
record PlumberSchemas(PlumberAction action, PlumberContext context) {
  private static final Pattern FILE = Pattern.compile("(?i)[^\\n,]*\\.(ya?ml|json|ddl|sql)\\s*");
  private static final Pattern MASK = Pattern.compile("(?i)[\\w)>']\\s+MASK\\s+[\\w']");
  private static final Fields.Keys COLUMN =
      PlumberValues.keys("a column", "name type nullable comment description tags");

  /** For a table, with NOT NULL and comments. Empty if the caller is told of a mask. */
  Optional<Yaml> table(Yaml given, Consumer<Notice> onMask) {
    Yaml ddl = ddl(given, true);
    Optional<Location> mask =
        ddl instanceof Yaml.Text text
            ? MASK.matcher(SqlMask.of(text.text()))
                .results()
                .findFirst()
                .map(found -> text.locationAt(found.end()))
            : Optional.empty();
    mask.ifPresent(location -> onMask.accept(PlumberTables.accessRule(location, "a column mask")));
    return Optional.of(ddl).filter(plain -> mask.isEmpty());
  }

  /** For files, which take names and types only. */
  Yaml hints(Yaml given) {
    return ddl(given, false);
  }

  private Yaml ddl(Yaml given, boolean ofTable) {
    Optional<Yaml.Text> ddl =
        context
            .problems()
            .text(given, "a schema")
            .flatMap(
                text -> {
                  Matcher file = FILE.matcher(text.text());
                  if (!file.matches()) {
                    return Optional.of(text);
                  }
                  return file.group(1).matches("(?i)ddl|sql")
                      ? context.text(action, text)
                      : columns(context.yaml(action, text), ofTable);
                });
    return ddl.<Yaml>map(text -> text).orElse(new Yaml.Refused(given.location()));
  }

  private Optional<Yaml.Text> columns(Yaml file, boolean ofTable) {
    Problems problems = context.problems();
    if (problems.mapping(file, "a schema file").isEmpty()) {
      return Optional.empty();
    }
    List<Yaml> declared =
        PlumberValues.at(file, "columns")
            .map(list -> problems.items(list, "'columns'"))
            .orElse(List.of());
    if (declared.isEmpty()) {
      problems.invalid(
          file.location(),
          "the schema has no columns",
          "List them under 'columns', each with a name and a type.");
    }
    List<String> columns =
        declared.stream()
            .flatMap(
                column ->
                    Fields.of(column, COLUMN, problems)
                        .flatMap(keys -> column(keys, ofTable))
                        .stream())
            .toList();
    return Optional.of(new Yaml.Text(String.join(", ", columns), file.location()))
        .filter(ddl -> !columns.isEmpty() && columns.size() == declared.size());
  }

  private Optional<String> column(Fields column, boolean ofTable) {
    context.ignore(column, List.of("tags"));
    Optional<Yaml.Text> type =
        column.requiredText("type", "Give it one of Spark's, such as STRING.");
    String comment =
        column.get("comment").orElse(null) instanceof Yaml.Text text
            ? " COMMENT " + Names.literal(text.text())
            : "";
    String rest = (column.flag("nullable").orElse(true) ? "" : " NOT NULL") + comment;
    return column
        .requiredText("name", "Name it.")
        .flatMap(
            name ->
                type.map(
                    own -> Names.quoted(name.text()) + " " + own.text() + (ofTable ? rest : "")));
  }
}
