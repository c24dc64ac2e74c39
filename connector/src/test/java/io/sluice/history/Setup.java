package io.sluice.history;

import java.util.List;

/** What stays the same through one table's history. */
record Setup(Sharing sharing, int scdType, boolean partitioned) {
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
        Math.floorMod(number, 4) >= 2);
  }

  List<String> writers() {
    return sharing == Sharing.NONE ? WRITERS.subList(0, 1) : WRITERS;
  }

  /** Predicates select by it. Otherwise each region holds rows of all writers. */
  String region(String writer, int id) {
    return sharing == Sharing.PREDICATE ? writer : "r" + id % 2;
  }
}
