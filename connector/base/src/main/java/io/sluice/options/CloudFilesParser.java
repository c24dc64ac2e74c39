package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.spec.FileOptions;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Turns the options of {@code format("cloudFiles")} into a request, with Auto Loader's defaults.
 */
public record CloudFilesParser(String path, Consumer<String> notices)
    implements FileOptionChecks.Findings {
  private static final String FORMAT = "cloudFiles.format";

  /** The schema is Spark's JSON. */
  public FileRequest parse(Map<String, String> given, Optional<String> schema) {
    String format =
        FileOptionKeys.readerOf(Names.<String>ignoringCase(given).getOrDefault(FORMAT, ""));
    if (!FileOptionKeys.formats().contains(format)) {
      refuse(
          FORMAT,
          format.isEmpty() ? ErrorCode.OPTION_MISSING : ErrorCode.OPTION_INVALID,
          FORMAT + (format.isEmpty() ? " is not set" : " cannot be '%s'".formatted(format)),
          "It takes %s.".formatted(String.join(", ", FileOptionKeys.formats())));
    }
    Map<String, String> own = new HashMap<>(given);
    own.keySet().removeIf("path"::equalsIgnoreCase);
    FileOptionChecks checks = new FileOptionChecks(format, true, this);
    Map<String, String> options = checks.parse(own);
    checks.checkTogether(options, schema.isPresent());
    if ("false".equalsIgnoreCase(options.put("keepcolumnnames", "true"))) {
      refuse(
          "keepColumnNames",
          ErrorCode.OPTION_INVALID,
          "this source always keeps the columns' names",
          "Remove keepColumnNames, and rename them in the query.");
    }
    if (format.equals("xml") && !options.containsKey("rowtag")) {
      refuse(
          "rowTag", ErrorCode.OPTION_MISSING, "rowTag is not set", "Name the element of one row.");
    }
    addDefaults(format, options, schema.isEmpty());
    return new FileRequest(path, format, options, schema, true, Set.of());
  }

  private static void addDefaults(String format, Map<String, String> options, boolean infers) {
    options.putIfAbsent("maxfilespertrigger", "1000");
    options.putIfAbsent(FileOptions.STRICT_GLOBS, "false");
    options.putIfAbsent(FileOptions.INFER_TYPES, String.valueOf(format.equals("excel")));
    if (FileOptionKeys.of(format).contains("header")) {
      options.putIfAbsent("header", String.valueOf(infers));
    }
    if (FileOptionKeys.of(format).contains("schemaEvolutionMode")) {
      options.putIfAbsent(FileOptions.EVOLUTION, infers ? "addnewcolumns" : "none");
      FileOptions chosen = new FileOptions(format, options);
      if (chosen.is(FileOptions.EVOLUTION, "rescue")
          || (infers && !chosen.is(FileOptions.EVOLUTION, "none"))) {
        options.putIfAbsent(FileOptions.RESCUED_COLUMN, "_rescued_data");
      }
    }
  }

  @Override
  public void refuse(String name, ErrorCode code, String problem, String remedy) {
    throw Refusals.reading(path).of(code, problem, remedy);
  }

  @Override
  public void notice(String name, String text) {
    notices.accept(text);
  }
}
