package io.sluice.definition.source;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.options.FileOptionKeys;
import io.sluice.spec.FileOptions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Checks a file source's reader options, and gives each under one key. */
record FileOptionParser(Problems problems, Fields source, String format, boolean isStream) {

  Map<String, String> parse(Map<String, String> given) {
    Map<String, String> options = new HashMap<>();
    new TreeMap<>(given).forEach((spelt, value) -> add(spelt, value, options));
    return options;
  }

  private void add(String spelt, String value, Map<String, String> options) {
    String bare = FileOptionKeys.bare(spelt);
    if (bare.equals(spelt) && spelt.contains(".")) {
      options.put(spelt, value); // A setting of Hadoop's or Parquet's.
      return;
    }
    String lower = bare.toLowerCase(Locale.ROOT);
    String key = FileOptionKeys.ALIASES.getOrDefault(lower, lower);
    Optional<Yaml.Entry> entry = entry(spelt);
    Location location = entry.map(Yaml.Entry::location).orElse(source.location());
    String name = entry.map(Yaml.Entry::key).orElse(spelt);
    if (isKnown(lower, name, location) && isValid(key, value, name, location)) {
      String earlier = options.put(key, value);
      if (earlier != null && !earlier.equalsIgnoreCase(value)) {
        problems.invalid(
            location, "'%s' is also set under another name".formatted(name), "Set it once.");
      }
    }
  }

  private Optional<Yaml.Entry> entry(String key) {
    return source.get("reader_kwargs").orElse(null) instanceof Yaml.Mapping mapping
        ? mapping.entries().stream().filter(entry -> entry.key().equalsIgnoreCase(key)).findFirst()
        : Optional.empty();
  }

  private boolean isKnown(String key, String name, Location location) {
    List<String> known = FileOptionKeys.of(format);
    String remedy = FileOptionKeys.REFUSED.get(key);
    if (remedy != null) {
      problems.unsupported(location, "the option '%s'".formatted(name), remedy);
    } else if (known.stream().noneMatch(key::equalsIgnoreCase)) {
      problems.add(
          location,
          ErrorCode.OPTION_UNKNOWN,
          "'%s' is not an option for %s files".formatted(name, format),
          Problems.didYouMean(key, known).strip());
    } else if (!isStream && FileOptionKeys.STREAM_ONLY.stream().anyMatch(key::equalsIgnoreCase)) {
      problems.invalid(
          location,
          "'%s' applies only to a stream".formatted(name),
          "Set as_stream: true, or remove it.");
    } else if (isStream && key.equals("basepath")) {
      problems.invalid(
          location,
          "'%s' does not apply to a stream".formatted(name),
          "Let the path start at that folder, and go on with wildcards.");
    } else if (FileOptionKeys.IDLE.stream().anyMatch(key::equalsIgnoreCase)) {
      problems.notice(location, "The option '%s' has no effect here.".formatted(name));
    } else {
      return true;
    }
    return false;
  }

  private boolean isValid(String key, String value, String name, Location location) {
    if (key.equals("allowoverwrites") && value.equalsIgnoreCase("true")) {
      problems.unsupported(
          location,
          "reading a changed file again",
          "Give each delivery a new name, or read the folder as a batch.");
      return false;
    }
    if (key.equals(FileOptions.HINTS) && value.matches("(?is).*\\bNOT\\s+NULL\\b.*")) {
      problems.notice(
          location, "Schema hints give types only. To enforce NOT NULL, add an expectation.");
    }
    Optional<String> expected =
        key.equals("format") && !FileSourceParser.readerOf(value).equals(format)
            ? Optional.of("the source's format, " + format)
            : FileOptionKeys.expected(key, value);
    expected.ifPresent(
        what ->
            problems.add(
                location,
                ErrorCode.OPTION_INVALID,
                "'%s' cannot be '%s'".formatted(name, value),
                "It takes %s.".formatted(what)));
    return expected.isEmpty();
  }
}
