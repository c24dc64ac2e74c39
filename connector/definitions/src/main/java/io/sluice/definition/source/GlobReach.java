package io.sluice.definition.source;

import io.sluice.definition.yaml.DefinitionPaths;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.GlobExpander;
import org.apache.hadoop.fs.GlobPattern;

/** Tells whether a file source could pick up the files of a table, which need not exist yet. */
public final class GlobReach {
  private static final Pattern WILDCARD = Pattern.compile("(?<!\\\\)[*?\\[{]");

  private GlobReach() {}

  /**
   * Whether the source may read subfolders is given; the test takes a table's {@link
   * DefinitionPaths#identity}.
   */
  public static Predicate<String> of(String glob, boolean descends) {
    try {
      return GlobExpander.expand(glob).stream()
          .map(one -> ofOne(one, descends))
          .reduce(table -> false, Predicate::or);
    } catch (IOException | RuntimeException malformed) {
      return table -> false; // Spark refuses the pattern when the node runs.
    }
  }

  /** At least as many as Hadoop makes of it: one for each choice in braces that hold a slash. */
  public static double countPaths(String glob) {
    double paths = 1;
    double ofGroup = 1;
    boolean hasSlash = false;
    Deque<Integer> choices = new ArrayDeque<>();
    String unquoted = glob.replaceAll("\\\\.", "");
    for (int index = 0; index < unquoted.length(); index++) {
      char next = unquoted.charAt(index);
      if (next == '{') {
        choices.push(1);
      } else if (next == ',' && !choices.isEmpty()) {
        choices.push(choices.pop() + 1);
      } else if (next == '}' && !choices.isEmpty()) {
        ofGroup *= choices.pop();
      }
      hasSlash |= next == '/';
      if (choices.isEmpty()) {
        paths *= hasSlash ? ofGroup : 1;
        ofGroup = 1;
        hasSlash = false;
      }
    }
    return paths;
  }

  public static String unescaped(String glob) {
    return glob.replaceAll("\\\\(.)", "$1");
  }

  private static Predicate<String> ofOne(String glob, boolean descends) {
    List<String> parts = List.of(glob.replaceFirst("/+$", "").split("/", -1));
    int fixed = (int) parts.stream().takeWhile(part -> !WILDCARD.matcher(part).find()).count();
    String base =
        DefinitionPaths.identity(unescaped(String.join("/", parts.subList(0, fixed))) + "/");
    List<GlobPattern> patterns = parts.stream().skip(fixed).map(GlobPattern::new).toList();
    return table ->
        base.startsWith(table)
            || (table.startsWith(base) && enters(base, patterns, table, descends));
  }

  private static boolean enters(
      String base, List<GlobPattern> patterns, String table, boolean descends) {
    String[] folders = table.substring(base.length(), table.length() - 1).split("/", -1);
    for (int depth = 0; depth < folders.length; depth++) {
      String folder = folders[depth];
      boolean enters =
          depth < patterns.size()
              ? patterns.get(depth).matches(folder)
              : descends && !folder.startsWith(".") && !folder.startsWith("_");
      if (!enters) {
        return false;
      }
    }
    return true;
  }
}
