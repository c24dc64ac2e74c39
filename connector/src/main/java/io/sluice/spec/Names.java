package io.sluice.spec;

/** Keeps a user's name a name where Spark would read it as syntax. */
public final class Names {
  private Names() {}

  /** As one SQL identifier. */
  public static String quoted(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  /** As a glob pattern that matches this path alone. */
  public static String literalGlob(String path) {
    return path.replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0");
  }
}
