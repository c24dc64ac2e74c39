package io.sluice.catalyst;

import io.sluice.interop.Scala;
import io.sluice.name.TableName;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import scala.Tuple2;

/** Resolves names as Spark does, in the session's current catalog and namespace. */
public final class Catalogs {
  public static final String SESSION = "spark_catalog";

  /** The marker of Sluice's own catalog, all of whose tables are governed. */
  public interface Own extends TableCatalog {}

  /** A table's place in a catalog. */
  public record Name(CatalogPlugin catalog, Identifier table) {
    public List<String> parts() {
      return Stream.of(List.of(catalog.name()), List.of(table.namespace()), List.of(table.name()))
          .flatMap(List::stream)
          .toList();
    }

    public boolean isOwn() {
      return catalog instanceof Own;
    }

    public boolean isInSession() {
      return catalog.name().equalsIgnoreCase(SESSION);
    }

    /** Another table of the same namespace. */
    public Name withSuffix(String suffix) {
      return new Name(catalog, Identifier.of(table.namespace(), table.name() + suffix));
    }

    @Override
    public String toString() {
      return TableName.of(parts()).toString();
    }
  }

  private Catalogs() {}

  public static Name resolve(SparkSession session, List<String> parts) {
    Tuple2<CatalogPlugin, Identifier> found =
        Sessions.classic(session)
            .sessionState()
            .analyzer()
            .CatalogAndIdentifier()
            .unapply(Scala.seq(parts))
            .get();
    return new Name(found._1(), found._2());
  }

  /** A stored view's text is resolved in the namespace that it was written in. */
  public static Name inPlan(SparkSession session, List<String> parts) {
    List<String> stored = Scala.list(AnalysisContext.get().catalogAndNamespace());
    if (stored.isEmpty() || (parts.size() > 1 && isCatalog(session, parts.get(0)))) {
      return resolve(session, parts);
    }
    return resolve(
        session,
        Stream.concat(stored.stream().limit(parts.size() == 1 ? stored.size() : 1), parts.stream())
            .toList());
  }

  public static boolean isCatalog(SparkSession session, String name) {
    return name.equalsIgnoreCase(SESSION)
        || Sessions.setting(session, "spark.sql.catalog." + name).isPresent();
  }

  /** The session's current catalog and namespace. */
  public static List<String> current(SparkSession session) {
    List<String> parts = resolve(session, List.of("any")).parts();
    return parts.subList(0, parts.size() - 1);
  }
}
