package io.sluice.options;

import io.sluice.error.ErrorCode;
import io.sluice.error.Suggestions;
import io.sluice.spec.FileOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Checks a file source's reader options, and gives each under one key. */
public record FileOptionChecks(String format, boolean isStream, Findings findings) {
  /** Takes what is found about the option of that name; the name is empty for several options. */
  public interface Findings {
    /** The problem is a clause with no full stop. */
    void refuse(String name, ErrorCode code, String problem, String remedy);

    void notice(String name, String text);
  }

  public Map<String, String> parse(Map<String, String> given) {
    Map<String, String> options = new HashMap<>();
    new TreeMap<>(given).forEach((name, value) -> add(name, value, options));
    // Spark's option of that name removes a file at once, and Auto Loader's keeps it for a time.
    String cleaning = options.getOrDefault(FileOptions.CLEANING, "off");
    boolean isAutoLoaders =
        given.keySet().stream().anyMatch("cloudFiles.cleanSource"::equalsIgnoreCase);
    if (cleaning.equalsIgnoreCase("move")
        || (isAutoLoaders && cleaning.equalsIgnoreCase("delete"))) {
      options.putIfAbsent(FileOptions.RETENTION, "30 days");
    }
    return options;
  }

  /** Refuses parsed options that contradict each other, or a declared schema. */
  public void checkTogether(Map<String, String> values, boolean hasSchema) {
    FileOptions options = new FileOptions(format, values);
    if (hasSchema && options.get(FileOptions.EVOLUTION).orElse("").matches("(?i)addNewColumns.*")) {
      conflict(
          "addNewColumns cannot change a declared schema",
          "Give the columns as schemaHints instead.");
    }
    if (hasSchema && values.containsKey(FileOptions.HINTS)) {
      conflict("the source has both a schema and schemaHints", "Keep one of them.");
    }
    if (options.is(FileOptions.CLEANING, "archive") != values.containsKey(FileOptions.ARCHIVE)) {
      conflict(
          "cleanSource: archive and sourceArchiveDir need one another", "Set both, or neither.");
    }
    if (options.is(FileOptions.CLEANING, "move") && !values.containsKey(FileOptions.MOVED_TO)) {
      conflict(
          "cleanSource is MOVE, but the files have no destination",
          "Set cloudFiles.cleanSource.moveDestination.");
    }
    if (options.is(FileOptions.CLEANING, "delete") && options.isOn("ignorecorruptfiles")) {
      conflict(
          "with ignoreCorruptFiles, cleanSource would delete files that could not be read",
          "Archive or move the files instead, or remove ignoreCorruptFiles.");
    }
    if (values.getOrDefault("decimalseparator", ".").equals(values.get("thousandsseparator"))) {
      conflict(
          "thousandsSeparator is also the decimal separator",
          "Set decimalSeparator to the other sign.");
    }
  }

  private void conflict(String problem, String remedy) {
    findings.refuse("", ErrorCode.OPTION_CONFLICT, problem, remedy);
  }

  private void add(String name, String value, Map<String, String> options) {
    if (name.contains(".") && !name.matches("(?is)(cloudFiles|cleanSource)\\..*")) {
      options.put(name, value); // A setting of Hadoop's or Parquet's.
      return;
    }
    String lower = FileOptionKeys.bare(name).toLowerCase(Locale.ROOT);
    String key = FileOptionKeys.ALIASES.getOrDefault(lower, lower);
    if (isKnown(lower, name)
        && isValid(FileOptionKeys.CONVERTED.contains(lower) ? lower : key, value, name)) {
      String meant = FileOptionKeys.valueOfAlias(lower, value);
      String earlier = options.put(key, meant);
      if (earlier != null && !earlier.equalsIgnoreCase(meant)) {
        findings.refuse(
            name,
            ErrorCode.OPTION_CONFLICT,
            "'%s' is also set under another name".formatted(name),
            "Set it once.");
      }
    }
  }

  private boolean isKnown(String key, String name) {
    List<String> known = FileOptionKeys.of(format);
    String remedy = FileOptionKeys.REFUSED.get(key);
    if (remedy != null) {
      findings.refuse(
          name,
          ErrorCode.UNSUPPORTED,
          "this version does not support the option '%s'".formatted(name),
          remedy);
    } else if (known.stream().noneMatch(key::equalsIgnoreCase)) {
      findings.refuse(
          name,
          ErrorCode.OPTION_UNKNOWN,
          "'%s' is not an option for %s files".formatted(name, format),
          Suggestions.nearest(key, known).map("Did you mean '%s'?"::formatted).orElse(""));
    } else if (!isStream && FileOptionKeys.STREAM_ONLY.stream().anyMatch(key::equalsIgnoreCase)) {
      findings.refuse(
          name,
          ErrorCode.OPTION_CONFLICT,
          "'%s' applies only to a stream".formatted(name),
          "Set as_stream: true, or remove it.");
    } else if (isStream && key.equals("basepath")) {
      findings.refuse(
          name,
          ErrorCode.OPTION_CONFLICT,
          "'%s' does not apply to a stream".formatted(name),
          "Let the path start at that folder, and go on with wildcards.");
    } else if (FileOptionKeys.IDLE.stream().anyMatch(key::equalsIgnoreCase)) {
      findings.notice(name, "The option '%s' has no effect here.".formatted(name));
    } else {
      return true;
    }
    return false;
  }

  private boolean isValid(String key, String value, String name) {
    if (key.equals(FileOptions.HINTS) && value.matches("(?is).*\\bNOT\\s+NULL\\b.*")) {
      findings.notice(
          name, "Schema hints give types only. To enforce NOT NULL, add an expectation.");
    }
    Optional<String> expected =
        key.equals("format") && !FileOptionKeys.readerOf(value).equals(format)
            ? Optional.of("the source's format, " + format)
            : FileOptionKeys.expected(key, value);
    expected.ifPresent(
        what ->
            findings.refuse(
                name,
                ErrorCode.OPTION_INVALID,
                "'%s' cannot be '%s'".formatted(name, value),
                "It takes %s.".formatted(what)));
    return expected.isEmpty();
  }
}
