package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.expr.sql.SqlMask;
import io.sluice.name.Names;
import io.sluice.pipeline.Notice;
import java.util.ArrayList;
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
      Fields.Keys.of("a column", "name type nullable comment description tags");

  /** For a table, with NOT NULL and comments. Empty if the caller is told of a mask. */
  Optional<Yaml> table(Yaml given, Consumer<Notice> onMask) {
    Yaml ddl = ddl(given, true);
    Matcher mask = MASK.matcher(SqlMask.of(ddl.wordAt()));
    if (ddl instanceof Yaml.Text text && mask.find()) {
      onMask.accept(PlumberTables.accessRule(text.locationAt(mask.end()), "a column mask"));
      return Optional.empty();
    }
    return Optional.of(ddl);
  }

  /** For files, which take names and types only. */
  Yaml hints(Yaml given) {
    return ddl(given, false);
  }

  private Yaml ddl(Yaml given, boolean ofTable) {
    Optional<Yaml.Text> ddl = context.problems().text(given, "a schema");
    Matcher file = FILE.matcher(given.wordAt());
    if (ddl.isPresent() && file.matches()) {
      ddl =
          file.group(1).matches("(?i)ddl|sql")
              ? context.text(action, ddl.get())
              : columns(context.yaml(action, ddl.get()), ofTable);
    }
    return ddl.<Yaml>map(text -> text).orElse(new Yaml.Refused(given.location()));
  }

  private Optional<Yaml.Text> columns(Yaml file, boolean ofTable) {
    Problems problems = context.problems();
    if (problems.mapping(file, "a schema file").isEmpty()) {
      return Optional.empty();
    }
    List<Yaml> declared =
        file.at("columns").map(list -> problems.items(list, "'columns'")).orElse(List.of());
    if (declared.isEmpty()) {
      problems.invalid(
          file.location(),
          "the schema has no columns",
          "List them under 'columns', each with a name and a type.");
    }
    List<String> columns = new ArrayList<>();
    for (Yaml each : declared) {
      Fields.of(each, COLUMN, problems)
          .flatMap(keys -> column(keys, ofTable))
          .ifPresent(columns::add);
    }
    return columns.isEmpty() || columns.size() < declared.size()
        ? Optional.empty()
        : Optional.of(new Yaml.Text(String.join(", ", columns), file.location()));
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
    Optional<String> name =
        column.requiredText("name", "Name it.").map(Yaml.Text::text).map(Names::quoted);
    return name.flatMap(
        quoted -> type.map(own -> quoted + " " + own.text() + (ofTable ? rest : "")));
  }
}
