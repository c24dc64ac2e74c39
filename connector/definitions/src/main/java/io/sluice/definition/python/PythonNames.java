package io.sluice.definition.python;

import io.sluice.definition.yaml.SqlMistake;
import io.sluice.error.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names of tables, as PySpark takes them. */
public final class PythonNames {
  private static final Pattern PART = Pattern.compile("\\G(?:`((?:[^`]|``)+)`|([^.`]+))(\\.|\\z)");

  private PythonNames() {}

  /** Its parts need no backticks, except around a dot. */
  public static List<String> partsOf(String written, Location at) {
    List<String> parts = new ArrayList<>();
    Matcher part = PART.matcher(written.strip());
    boolean isWhole = false;
    while (!isWhole && part.find()) {
      parts.add(part.group(1) == null ? part.group(2).strip() : part.group(1).replace("``", "`"));
      isWhole = part.group(3).isEmpty();
    }
    if (!isWhole) {
      throw new SqlMistake(
          at, "'%s' is no table's name".formatted(written), "Write table or schema.table.");
    }
    return parts;
  }
}
