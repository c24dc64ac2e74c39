package io.sluice.expr.sql;

import io.sluice.name.Names;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.lang3.StringUtils;

/** Changes to a statement, each by its offsets in the text as it was written. */
public final class SqlEdits {
  private final TreeMap<Integer, Edit> edits = new TreeMap<>();

  private record Edit(int end, String text) {}

  /** Equal for all spellings of a name. */
  public static List<String> keyOf(List<String> name) {
    return name.stream().map(part -> part.toLowerCase(Locale.ROOT)).toList();
  }

  /** It replaces an earlier one that has the same start. */
  public void put(int start, int end, String text) {
    edits.put(start, new Edit(end, text));
  }

  /** Puts an alias after a table. */
  public void alias(int offset, String name) {
    put(offset, offset, " AS " + Names.quoted(name));
  }

  /** Whatever is not changed stays on its line. */
  public String applyTo(String statement) {
    StringBuilder result = new StringBuilder();
    int copied = 0;
    for (Map.Entry<Integer, Edit> each : edits.entrySet()) {
      int start = each.getKey();
      if (start >= copied) {
        result.append(statement, copied, start).append(each.getValue().text());
        copied = each.getValue().end();
        result.append(
            "\n".repeat(StringUtils.countMatches(statement.substring(start, copied), '\n')));
      }
    }
    return result.append(statement, copied, statement.length()).toString();
  }
}
