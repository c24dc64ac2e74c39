package io.sluice.faults;

/**
 * One call to the file system, under a name that is the same in every run of a write.
 *
 * @param file relative to the lake, without ids; a rename's destination
 * @param occurrence among the calls of this verb on this file, from 1
 */
record Call(Verb verb, String file, int occurrence) {
  /** A stream's reads count as one, and so do its writes. */
  enum Verb {
    STATUS,
    LIST,
    OPEN,
    READ,
    MKDIRS,
    CREATE,
    WRITE,
    CLOSE,
    RENAME,
    DELETE;

    boolean changesFiles() {
      return compareTo(MKDIRS) >= 0;
    }
  }

  static String withoutIds(String path) {
    return path.replaceAll("part-[^/]*", "part")
        .replaceAll("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "*")
        .replaceAll("\\b[1-9]\\d{17,18}\\b", "*")
        .replaceAll("\\b0{15,19}(?=\\d)", "");
  }

  @Override
  public String toString() {
    return "%s %s #%d".formatted(verb, file, occurrence);
  }
}
