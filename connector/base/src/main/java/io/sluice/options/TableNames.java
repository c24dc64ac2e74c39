package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.name.Names;
import io.sluice.name.TableName;
import io.sluice.spec.Format;
import io.sluice.spec.Option;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads {@code table_name}, {@code schema_name} and {@code catalog_name}. */
public final class TableNames {
  private static final String PART = "`(?:[^`]|``)++`|[^.`]++";
  private static final Pattern ONE = Pattern.compile(PART);
  private static final Pattern DOTTED =
      Pattern.compile("(?:%s)(?:\\.(?:%s))*+".formatted(PART, PART));

  private TableNames() {}

  /** Gives a named table its path, where the rest of the parse finds it. */
  static void locate(OptionValues values, TableDirectory tables) {
    parse(values).ifPresent(name -> values.add(SinkOptions.PATH.key(), tables.locate(name)));
  }

  static Optional<TableName> parse(OptionValues values) {
    if (values.given(SinkOptions.TABLE_NAME).isEmpty()) {
      values.refuse(
          List.of(SinkOptions.SCHEMA_NAME, SinkOptions.CATALOG_NAME),
          ErrorCode.OPTION_MISSING,
          "is set, but table_name is not",
          "Name the table.");
      return Optional.empty();
    }
    if (values.has(SinkOptions.PATH.key())) {
      throw values.conflict(
          "both path and table_name are set",
          "Keep one. CREATE TABLE with a LOCATION gives a folder a name.");
    }
    if (values.valueOf(SinkOptions.FORMAT) != Format.DELTA) {
      throw values.conflict(
          "table_name is set, but only Delta tables have names",
          "Remove format, or name the folder by its path.");
    }
    List<String> table = parts(values, SinkOptions.TABLE_NAME);
    List<String> schema = parts(values, SinkOptions.SCHEMA_NAME);
    Optional<String> catalog =
        values.has(SinkOptions.CATALOG_NAME.key())
            ? Optional.of(String.join(".", parts(values, SinkOptions.CATALOG_NAME)))
            : Optional.empty();
    List<String> parts = new ArrayList<>(table);
    if (table.size() == 1) {
      parts.addAll(0, schema);
    }
    if (parts.size() > 2 && catalog.filter(parts.get(0)::equalsIgnoreCase).isPresent()) {
      parts.remove(0);
    }
    List<String> above =
        parts.subList(Math.max(0, parts.size() - 1 - schema.size()), parts.size() - 1);
    if (!String.join(".", above).equalsIgnoreCase(String.join(".", schema))
        || (catalog.isPresent() && table.size() > 2 && parts.size() == table.size())) {
      throw values.conflict(
          "table_name '%s' does not fit schema_name or catalog_name".formatted(TableName.of(table)),
          "Name the catalog, the schema and the table once each.");
    }
    return Optional.of(new TableName(catalog, List.copyOf(parts)));
  }

  private static List<String> parts(OptionValues values, Option<String> option) {
    String text = values.given(option).orElse("").strip();
    if (!text.isEmpty() && !DOTTED.matcher(text).matches()) {
      throw values.invalid(
          option,
          "'%s' is not a name".formatted(text),
          "Separate its parts by dots; backticks quote a part.");
    }
    return ONE.matcher(text).results().map(part -> Names.unquoted(part.group())).toList();
  }
}
