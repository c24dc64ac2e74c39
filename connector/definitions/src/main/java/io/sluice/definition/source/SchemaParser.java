package io.sluice.definition.source;

import io.sluice.definition.keys.EndpointKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.SqlLimits;
import io.sluice.definition.yaml.Yaml;
import io.sluice.name.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Turns a schema written as Laktory's {@code columns} into DDL. Text is passed on as it is. */
public record SchemaParser(Problems problems) {
  private static final Fields.Keys SCHEMA = Fields.Keys.of(EndpointKeys.SCHEMA);
  private static final Fields.Keys COLUMN = Fields.Keys.of(EndpointKeys.COLUMN);
  private static final Fields.Keys NESTED = Fields.Keys.of(EndpointKeys.TYPE);
  private static final Pattern DECIMAL = Pattern.compile("(?i)decimal\\(\\d+, *\\d+\\)");
  private static final Map<String, String> TYPES = EndpointKeys.TYPES;

  public Optional<String> parse(Yaml schema) {
    if (schema instanceof Yaml.Text ddl) {
      SqlLimits.checkComments(ddl);
      return problems.text(schema, "a schema").map(Yaml.Text::text);
    }
    return Fields.of(schema, SCHEMA, problems)
        .flatMap(fields -> fields.required("columns", "List them, or write the schema as DDL."))
        .flatMap(this::columns);
  }

  private Optional<String> columns(Yaml columns) {
    List<Optional<String>> parsed = new ArrayList<>();
    if (columns instanceof Yaml.Mapping byName) {
      for (Yaml.Entry column : byName.entries()) {
        parsed.add(type(column.value()).map(type -> Names.quoted(column.key()) + " " + type));
      }
    } else {
      for (Yaml column : problems.items(columns, "the columns")) {
        parsed.add(Fields.of(column, COLUMN, problems).flatMap(this::column));
      }
    }
    if (parsed.isEmpty() && (columns instanceof Yaml.Mapping || columns instanceof Yaml.Sequence)) {
      problems.invalid(columns.location(), "there are no columns", "List at least one.");
    }
    return parsed.isEmpty() || parsed.contains(Optional.<String>empty())
        ? Optional.empty()
        : Optional.of(String.join(", ", parsed.stream().map(Optional::orElseThrow).toList()));
  }

  private Optional<String> column(Fields column) {
    Optional<Yaml.Text> name = column.requiredText("name", "Name it.");
    Optional<String> type = column.required("dtype", "Give its type.").flatMap(this::type);
    String constraint = column.flag("nullable").orElse(true) ? "" : " NOT NULL";
    return name.flatMap(
        given -> type.map(ddl -> Names.quoted(given.text()) + " " + ddl + constraint));
  }

  private Optional<String> type(Yaml type) {
    if (type instanceof Yaml.Mapping) {
      return Fields.of(type, NESTED, problems).flatMap(this::nested);
    }
    if (type instanceof Yaml.Text text && DECIMAL.matcher(text.text()).matches()) {
      return Optional.of(text.text());
    }
    return problems.choice(type, "a type", TYPES.keySet()).map(TYPES::get);
  }

  private Optional<String> nested(Fields type) {
    Optional<Yaml.Text> name = type.requiredText("name", "Write List or Struct.");
    String kind = name.map(given -> given.text().toLowerCase(Locale.ROOT)).orElse("");
    if (kind.equals("list")) {
      type.forbid("fields", "belongs to a Struct");
      return type.required("inner", "Give the type of its items.")
          .flatMap(this::type)
          .map("ARRAY<%s>"::formatted);
    }
    if (kind.equals("struct")) {
      type.forbid("inner", "belongs to a List");
      return type.required("fields", "List them.")
          .flatMap(this::columns)
          .map("STRUCT<%s>"::formatted);
    }
    type.forbid(List.of("inner", "fields"), "belongs to a List or a Struct");
    return name.flatMap(this::type);
  }
}
