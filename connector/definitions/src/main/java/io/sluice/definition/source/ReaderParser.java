package io.sluice.definition.source;

import io.sluice.definition.keys.EndpointKeys;
import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.expr.sql.SqlMask;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads a source's {@code reader_kwargs}, {@code reader_methods} and schema. */
final class ReaderParser {
  private static final Fields.Keys METHOD = Fields.Keys.of(EndpointKeys.READER_METHOD);
  private static final Pattern NOT_NULL_IN_DDL = Pattern.compile("(?i)\\bNOT\\s+NULL\\b");
  private static final Pattern NOT_NULL_IN_JSON = Pattern.compile("\"nullable\"\\s*:\\s*false");

  private final Map<String, String> options = new HashMap<>();
  private final List<Yaml> schemas = new ArrayList<>();
  private final Problems problems;

  /**
   * What a source tells Spark's reader.
   *
   * @param options from {@code reader_kwargs} and {@code reader_methods}, under lower-case keys
   *     unless they are dotted
   * @param schema DDL or Spark's schema JSON
   */
  record Settings(Map<String, String> options, Optional<String> schema) {}

  private ReaderParser(Problems problems) {
    this.problems = problems;
  }

  static Settings parse(Fields source, Problems problems) {
    ReaderParser parser = new ReaderParser(problems);
    source.get("schema").ifPresent(parser.schemas::add);
    source.get("schema_definition").ifPresent(parser.schemas::add);
    source.entries("reader_kwargs").forEach(parser::addOption);
    source.objects("reader_methods", METHOD).forEach(parser::call);
    return new Settings(parser.options, parser.schema());
  }

  private void call(Fields method) {
    method.required("name", "Write option, options or schema.");
    Optional<String> name = method.choice("name", EndpointKeys.READER_METHOD.words("name"));
    List<Yaml> arguments = new ArrayList<>(method.items("args"));
    List<Yaml.Entry> named = method.entries("kwargs");
    if (name.isEmpty()) {
      return;
    }
    if (name.get().equals("options") && arguments.isEmpty()) {
      named.forEach(this::addOption);
      return;
    }
    for (String parameter :
        name.get().equals("schema") ? List.of("schema") : List.of("key", "value")) {
      named.stream()
          .filter(entry -> entry.key().equals(parameter))
          .forEach(entry -> arguments.add(entry.value()));
    }
    boolean usesAll = arguments.size() == method.items("args").size() + named.size();
    if (usesAll && name.get().equals("schema") && arguments.size() == 1) {
      schemas.add(arguments.get(0));
    } else if (usesAll && name.get().equals("option") && arguments.size() == 2) {
      problems
          .text(arguments.get(0), "an option's key")
          .ifPresent(
              key -> addOption(new Yaml.Entry(key.text(), key.location(), arguments.get(1))));
    } else {
      problems.invalid(
          method.location(),
          "the arguments do not fit " + name.get(),
          "option takes a key and a value, options takes kwargs, and schema takes one schema.");
    }
  }

  private void addOption(Yaml.Entry option) {
    // Spark ignores the case of its own options; Hadoop's dotted settings keep theirs.
    String key = option.key().contains(".") ? option.key() : option.key().toLowerCase(Locale.ROOT);
    if (key.equals("path") || key.equals("paths") || options.containsKey(key)) {
      problems.invalid(option.location(), "'%s' is set twice".formatted(key), "Set it once.");
    } else {
      // May be blank: a tab is a separator.
      problems.scalar(option).ifPresent(value -> options.put(key, value.text()));
    }
  }

  private Optional<String> schema() {
    if (schemas.size() > 1) {
      problems.invalid(schemas.get(1).location(), "the source has two schemas", "Keep one.");
    }
    Optional<String> schema =
        schemas.stream().findFirst().flatMap(new SchemaParser(problems)::parse);
    if (schema.filter(ReaderParser::forbidsNull).isPresent()) {
      problems.unsupported(
          schemas.get(0).location(),
          "'nullable: false' or NOT NULL in a source's schema",
          "Spark's readers ignore it; add an expectation such as 'id IS NOT NULL'.");
    }
    return schema;
  }

  private static boolean forbidsNull(String schema) {
    return schema.stripLeading().startsWith("{")
        ? NOT_NULL_IN_JSON.matcher(schema).find()
        : NOT_NULL_IN_DDL.matcher(SqlMask.of(schema)).find();
  }
}
