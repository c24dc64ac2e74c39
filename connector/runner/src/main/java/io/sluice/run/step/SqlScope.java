package io.sluice.run.step;

import io.sluice.catalyst.Dialect;
import io.sluice.catalyst.Sessions;
import io.sluice.expr.sql.SqlTables;
import io.sluice.name.Names;
import io.sluice.name.TableName;
import io.sluice.pipeline.SourceSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Runs statements in which frames have names. The names, and the views that they create, end with
 * it.
 */
public final class SqlScope implements AutoCloseable {
  private final SparkSession session;
  private final Map<String, Dataset<Row>> frames = new LinkedHashMap<>();
  private final Set<String> created = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);

  public SqlScope(SparkSession session) {
    this.session = session;
  }

  /**
   * Nothing is registered yet: computing another frame may run steps with views of the same names.
   */
  public void bind(String view, Dataset<Row> rows) {
    frames.put(view, rows);
  }

  /** Binds the tables that the statement names, and gives the statement that reads them. */
  public String resolve(
      String statement,
      Function<SqlTables.Mention, Optional<SourceSpec.Origin>> origins,
      BiFunction<SourceSpec.Origin, Boolean, Dataset<Row>> read) {
    String resolved =
        SqlTables.replace(
            statement,
            table ->
                table.name().size() == 1 && created.contains(table.name().get(0))
                    ? Optional.empty()
                    : origins.apply(table).map(origin -> nameOf(table, origin, read)));
    SqlTables.createdView(statement).ifPresent(created::add);
    return resolved;
  }

  private String nameOf(
      SqlTables.Mention table,
      SourceSpec.Origin origin,
      BiFunction<SourceSpec.Origin, Boolean, Dataset<Row>> read) {
    if (table.hasModifier() && origin instanceof SourceSpec.Table stored) {
      return "delta." + Names.quoted(stored.path());
    }
    String view =
        "{%s%s}".formatted(table.isStream() ? "stream " : "table ", TableName.of(table.name()));
    frames.computeIfAbsent(view, unbound -> read.apply(origin, table.isStream()));
    return Names.quoted(view);
  }

  /** The result of the last one. */
  public Dataset<Row> run(List<String> statements) {
    frames.forEach((view, rows) -> Sessions.defineView(session, view, rows));
    Dataset<Row> result = session.emptyDataFrame();
    for (String statement : statements) {
      result = session.sql(new Dialect(session).statement(statement));
    }
    return result;
  }

  @Override
  public void close() {
    frames.keySet().forEach(view -> Sessions.forgetView(session, view));
    created.forEach(view -> Sessions.forgetView(session, view));
  }
}
