package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.expr.sql.SqlLexer;
import io.sluice.expr.sql.SqlMask;
import io.sluice.expr.sql.SqlTables;
import java.util.regex.Pattern;

/** Refuses SQL that Spark's parser, or Sluice's own look at it, would not get through. */
public final class SqlLimits {
  private static final Pattern BEFORE_TABLE = Pattern.compile("(?i),|FROM|JOIN|TABLE");

  private SqlLimits() {}

  /** For a step, a statement or a query. */
  public static void check(Yaml.Text sql) {
    LoadBudget.require(Limit.TEXT, sql.text().length(), sql.location());
    LoadBudget.require(Limit.EXPRESSION, SqlMask.depthOf(sql.text()), sql.location());
    // Parsing takes time, and few statements could have so many.
    if (BEFORE_TABLE.matcher(sql.text()).results().count() > Limit.TABLES.most()) {
      LoadBudget.require(Limit.TABLES, SqlTables.in(sql.text()).size(), sql.location());
    }
  }

  /** For any other text that Spark will parse. */
  public static void checkComments(Yaml.Text sql) {
    LoadBudget.require(Limit.EXPRESSION, SqlLexer.commentDepthOf(sql.text()), sql.location());
  }
}
