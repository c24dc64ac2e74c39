package io.sluice.load;

import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.GlobExpander;
import org.apache.hadoop.fs.GlobPattern;

/** Tells whether a file source could pick up the files of a table, which need not exist yet. */
final class GlobReach {
  private static final Pattern WILDCARD = Pattern.compile("(?<!\\\\)[*?\\[{]");

  private GlobReach() {}

  /** Takes the table's {@link Places#identity}, and whether the source may read subfolders. */
  static boolean reaches(String glob, String table, boolean descends) {
    try {
      return GlobExpander.expand(glob).stream().anyMatch(one -> matches(one, table, descends));
    } catch (IOException | RuntimeException malformed) {
      return false; // Spark refuses the pattern when the node runs.
    }
  }

  static String unescaped(String glob) {
    return glob.replaceAll("\\\\(.)", "$1");
  }

  private static boolean matches(String glob, String table, boolean descends) {
    List<String> parts = List.of(glob.replaceFirst("/+$", "").split("/", -1));
    int fixed = (int) parts.stream().takeWhile(part -> !WILDCARD.matcher(part).find()).count();
    String base = Places.identity(unescaped(String.join("/", parts.subList(0, fixed))) + "/");
    if (base.startsWith(table)) {
      return true;
    }
    if (!table.startsWith(base)) {
      return false;
    }
    String[] folders = table.substring(base.length(), table.length() - 1).split("/", -1);
    for (int depth = 0; depth < folders.length; depth++) {
      String folder = folders[depth];
      boolean enters =
          fixed + depth < parts.size()
              ? new GlobPattern(parts.get(fixed + depth)).matches(folder)
              : descends && !folder.startsWith(".") && !folder.startsWith("_");
      if (!enters) {
        return false;
      }
    }
    return true;
  }
}
