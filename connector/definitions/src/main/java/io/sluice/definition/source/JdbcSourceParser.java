package io.sluice.definition.source;

import io.sluice.error.Suggestions;
import io.sluice.pipeline.JdbcSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Checks the options of a source with {@code format: jdbc}. Those that Spark lacks are the
 * driver's.
 */
record JdbcSourceParser(ReaderOptions options) {
  private static final List<String> RELATIONS = List.of("dbtable", "query");
  private static final List<String> BOUNDS = List.of("lowerBound", "upperBound");
  private static final List<String> SWITCHES =
      List.of(
          "pushDownPredicate",
          "pushDownAggregate",
          "pushDownLimit",
          "pushDownOffset",
          "pushDownTableSample",
          "pushDownJoin",
          "preferTimestampNTZ",
          "refreshKrb5Config");
  private static final List<String> OF_WRITES =
      List.of(
          "truncate",
          "cascadeTruncate",
          "createTableOptions",
          "createTableColumnTypes",
          "batchsize",
          "isolationLevel",
          "tableComment");
  private static final List<String> KNOWN =
      Stream.of(
              RELATIONS,
              BOUNDS,
              SWITCHES,
              OF_WRITES,
              List.of(
                  "url",
                  "user",
                  "password",
                  "driver",
                  "partitionColumn",
                  "numPartitions",
                  "queryTimeout",
                  "fetchsize",
                  "customSchema",
                  "sessionInitStatement",
                  "prepareQuery",
                  "hint",
                  "keytab",
                  "principal",
                  "connectionProvider"))
          .flatMap(List::stream)
          .toList();

  Optional<JdbcSource> parse() {
    Map<String, String> passed = new HashMap<>();
    options.values().forEach((key, value) -> passed.put(checkedKey(key), value));
    if (options.get("table").isEmpty()) {
      options.requireOne(RELATIONS, "Name a table with dbtable, or give a SELECT as query.");
    }
    options.forbid(OF_WRITES, "is for writes");
    options.require(
        List.of("url"),
        "jdbc:[\\w-]+:.+|\\s*",
        "a URL such as jdbc:postgresql://host:5432/database");
    options.require(SWITCHES, "true|false", "true or false");
    options.require(List.of("queryTimeout"), "\\d{1,9}", "a number of seconds");
    options.require(List.of("fetchsize"), "-?\\d{1,10}", "a number of rows");
    checkPartitions();
    return options
        .requireOne(List.of("url"), "Set it as in jdbc:postgresql://host:5432/database.")
        .map(key -> new JdbcSource(Objects.requireNonNull(passed.remove(key)), passed));
  }

  /** A driver passes over a key that it does not know, and may mind the case of its own. */
  private String checkedKey(String key) {
    String meant = Suggestions.slipFor(key, KNOWN).orElse(key.equals("table") ? "dbtable" : null);
    if (meant != null) {
      options.unknown(key, "jdbc", meant);
    }
    return KNOWN.stream().anyMatch(key::equalsIgnoreCase) ? key : options.spelling(key);
  }

  private void checkPartitions() {
    options.require(List.of("numPartitions"), "[1-9]\\d{0,8}", "a whole number, 1 or more");
    if (options.get("partitionColumn").isEmpty()) {
      if (options.values().keySet().stream()
          .allMatch(key -> Suggestions.slipFor(key, List.of("partitionColumn")).isEmpty())) {
        options.forbid(
            List.of("lowerBound", "upperBound", "numPartitions"),
            "has no effect without partitionColumn");
      }
      return;
    }
    options.requireOne(
        List.of("numPartitions"), "Say over how many connections to share the read out.");
    if (options.given(BOUNDS).size() == 1) {
      options.invalid(
          options.given(BOUNDS).get(0),
          "only one of lowerBound and upperBound is set",
          "Set both, or neither to have them looked up.");
    }
  }
}
