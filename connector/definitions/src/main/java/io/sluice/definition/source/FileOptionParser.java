package io.sluice.definition.source;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.ErrorCode;
import io.sluice.error.Location;
import io.sluice.options.FileOptionChecks;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Has a file source's reader options checked, and reports each finding at its line. */
record FileOptionParser(Problems problems, Fields source, String format, boolean isStream)
    implements FileOptionChecks.Findings {

  Map<String, String> parse(Map<String, String> given) {
    Map<String, String> asSpelt = new HashMap<>();
    given.forEach(
        (key, value) ->
            asSpelt.put(
                entry(key).map(Yaml.Entry::key).filter(own -> !given.containsKey(own)).orElse(key),
                value));
    return checks().parse(asSpelt);
  }

  FileOptionChecks checks() {
    return new FileOptionChecks(format, isStream, this);
  }

  @Override
  public void refuse(String name, ErrorCode code, String problem, String remedy) {
    ErrorCode own = code == ErrorCode.OPTION_CONFLICT ? ErrorCode.DEFINITION_INVALID : code;
    problems.add(locationOf(name), own, problem, remedy);
  }

  @Override
  public void notice(String name, String text) {
    problems.notice(locationOf(name), text);
  }

  private Location locationOf(String name) {
    return entry(name).map(Yaml.Entry::location).orElse(source.location());
  }

  private Optional<Yaml.Entry> entry(String key) {
    return source.get("reader_kwargs").orElse(null) instanceof Yaml.Mapping mapping
        ? mapping.entries().stream().filter(entry -> entry.key().equalsIgnoreCase(key)).findFirst()
        : Optional.empty();
  }
}
