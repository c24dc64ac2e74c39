package io.sluice.catalog;

import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Sessions;
import io.sluice.format.delta.read.Metastore;
import io.sluice.interop.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/** Finds out whether a name is that of a governed table. */
public final class GovernedTables {
  private GovernedTables() {}

  /**
   * What a name in a plan means, if that is a governed table. Spark reports a name that means
   * nothing.
   */
  public static Optional<GovernedTable> find(SparkSession session, List<String> parts) {
    if (isTempView(session, parts) && AnalysisContext.get().catalogAndNamespace().isEmpty()) {
      return Optional.empty();
    }
    return find(Catalogs.inPlan(session, parts));
  }

  public static Optional<GovernedTable> find(Catalogs.Name name) {
    return load(name).filter(GovernedTable.class::isInstance).map(GovernedTable.class::cast);
  }

  /** Whether the name is that of a Delta table, in a catalog that Sluice can use. */
  public static boolean isDelta(Catalogs.Name name) {
    return load(name)
        .filter(table -> table instanceof GovernedTable || Metastore.targetOf(table).isPresent())
        .isPresent();
  }

  public static boolean isTempView(SparkSession session, List<String> parts) {
    return Sessions.classic(session).sessionState().catalog().isTempView(Scala.seq(parts));
  }

  private static Optional<Table> load(Catalogs.Name name) {
    try {
      return (name.isOwn() || name.isInSession()) && name.catalog() instanceof TableCatalog tables
          ? Optional.of(tables.loadTable(name.table()))
          : Optional.empty();
    } catch (AnalysisException unknown) {
      return Optional.empty();
    }
  }
}
