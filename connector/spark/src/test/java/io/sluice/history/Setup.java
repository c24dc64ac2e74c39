package io.sluice.history;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What stays the same through one table's history.
 *
 * @param tracksRows whether the table has row tracking from the start, and so a domain in its log
 * @param compilesQueries whether Spark generates code and adapts plans, as it does for users
 */
record Setup(
    Sharing sharing,
    int scdType,
    boolean partitioned,
    boolean tracksRows,
    boolean compilesQueries) {
  /** Delta's statistics keep 32 characters, so they cannot tell the last two apart. */
  private static final List<String> WRITERS =
      List.of("east", "a-writer-with-a-very-long-name-no-1", "a-writer-with-a-very-long-name-no-2");

  enum Sharing {
    COLUMN,
    PREDICATE,
    NONE
  }

  /** Any twelve numbers in a row give every setup. */
  static Setup number(long number) {
    return new Setup(
        Sharing.values()[Math.floorMod(number, 3)],
        Math.floorMod(number, 2) + 1,
        Math.floorMod(number, 4) >= 2,
        Math.floorMod(number, 5) == 0,
        Math.floorMod(number, 5) == 1);
  }

  /** Those of the session. VACUUM would refuse a retention of 0. */
  Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>();
    settings.put("spark.databricks.delta.retentionDurationCheck.enabled", "false");
    if (compilesQueries) {
      settings.put("spark.sql.codegen.wholeStage", "true");
      settings.put("spark.sql.codegen.factoryMode", "FALLBACK");
      settings.put("spark.sql.adaptive.enabled", "true");
      settings.put("spark.sql.shuffle.partitions", "3");
    }
    return settings;
  }

  List<String> writers() {
    return sharing == Sharing.NONE ? WRITERS.subList(0, 1) : WRITERS;
  }

  /** Predicates select by it. Otherwise each region holds rows of all writers. */
  String region(String writer, int id) {
    return sharing == Sharing.PREDICATE ? writer : "r" + id % 2;
  }
}
