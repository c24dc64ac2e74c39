package io.sluice.view;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.DropView;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import scala.collection.immutable.Seq;

/** Resolves the names of a session's views. A name that is no view's is left to Spark. */
public record ViewRule(SparkSession session, String catalog, ViewPlan.Reader reader) {
  public static final String CATALOG_SETTING = "spark.sql.catalog." + SessionViews.CATALOG;

  public static void install(
      SparkSessionExtensions extensions, Class<?> catalog, ViewPlan.Reader reader) {
    Plans.resolveFirst(
        extensions,
        (session, node) -> new ViewRule(session, catalog.getName(), reader).resolve(node));
  }

  /** The last part of {@code live.v} or {@code pipeline.live.v}. */
  static Optional<String> qualifiedView(List<String> parts) {
    int size = parts.size();
    return (size == 2 || (size == 3 && parts.get(0).equalsIgnoreCase(SessionViews.CATALOG)))
            && parts.get(size - 2).equalsIgnoreCase(SessionViews.NAMESPACE)
        ? Optional.of(parts.get(size - 1))
        : Optional.empty();
  }

  private LogicalPlan resolve(LogicalPlan node) {
    if (node instanceof UnresolvedRelation relation) {
      return view(relation.multipartIdentifier()).map(name -> read(relation, name)).orElse(node);
    }
    if (!session.conf().get(CATALOG_SETTING, "").equals(catalog)) {
      return node; // The names are another catalog's, where a DROP would remove a table.
    }
    if (node instanceof UnresolvedTableOrView described) {
      return view(described.multipartIdentifier()).map(name -> inCatalog(node, name)).orElse(node);
    }
    if (node instanceof UnresolvedTable altered) {
      return view(altered.multipartIdentifier()).map(name -> inCatalog(node, name)).orElse(node);
    }
    if (node instanceof DropTable drop) {
      return drop(drop.child(), drop.ifExists()).orElse(node);
    }
    if (node instanceof DropView drop) {
      return drop(drop.child(), drop.ifExists()).orElse(node);
    }
    // Spark would drop the view first, and only then learn that the catalog creates nothing.
    if ((node instanceof ReplaceTable || node instanceof ReplaceTableAsSelect)
        && ((V2CreateTablePlan) node).name() instanceof UnresolvedIdentifier replaced) {
      view(replaced.nameParts()).ifPresent(ViewRule::refuseWrite);
    }
    // These hold their relation beside their children.
    if (node instanceof InsertIntoStatement insert) {
      viewIn(insert.table()).ifPresent(ViewRule::refuseWrite);
    } else if (node instanceof V2WriteCommand write) {
      viewIn(write.table()).ifPresent(ViewRule::refuseWrite);
    } else if (node instanceof RelationTimeTravel travel) {
      viewIn(travel.relation()).ifPresent(name -> refuseOption(name, "time travel"));
    }
    return node;
  }

  private LogicalPlan read(UnresolvedRelation relation, String name) {
    // Delta would carry a DELETE, UPDATE or MERGE through to the table beneath.
    if (relation.options().containsKey(UnresolvedRelation.REQUIRED_WRITE_PRIVILEGES())) {
      refuseWrite(name);
    }
    for (String key : relation.options().asCaseSensitiveMap().keySet()) {
      refuseOption(name, "option '%s'".formatted(key));
    }
    return Plans.inPlaceOf(relation, reader.read(session, name, relation.isStreaming()));
  }

  /** Spark sends DROP VIEW to no catalog but its own, so both kinds become DROP TABLE. */
  private Optional<LogicalPlan> drop(LogicalPlan target, boolean ifExists) {
    if (!(target instanceof UnresolvedIdentifier identifier)) {
      return Optional.empty();
    }
    List<String> parts = Scala.list(identifier.nameParts());
    return view(identifier.nameParts())
        .or(() -> parts.size() == 3 && ifExists ? qualifiedView(parts) : Optional.empty())
        .map(name -> new DropTable(inCatalog(target, name), ifExists, false));
  }

  private static LogicalPlan inCatalog(LogicalPlan named, String name) {
    return Plans.withFirstField(
        named, Scala.seq(List.of(SessionViews.CATALOG, SessionViews.NAMESPACE, name)));
  }

  private Optional<String> viewIn(Object target) {
    return target instanceof UnresolvedRelation relation
        ? view(relation.multipartIdentifier())
        : Optional.empty();
  }

  private Optional<String> view(Seq<String> name) {
    List<String> parts = Scala.list(name);
    Optional<String> last = parts.size() == 1 ? Optional.of(parts.get(0)) : qualifiedView(parts);
    return last.filter(view -> new SessionViews(session).find(view).isPresent())
        .filter(view -> parts.size() > 1 || isInUse(view));
  }

  /** After {@code USE pipeline.live} a bare name is a view's, unless a temporary view has it. */
  private boolean isInUse(String name) {
    // A stored view's text is resolved in the namespace that it was written in.
    List<String> stored = Scala.list(AnalysisContext.get().catalogAndNamespace());
    List<String> current =
        stored.isEmpty()
            ? List.of(session.catalog().currentCatalog(), session.catalog().currentDatabase())
            : stored;
    return String.join(".", current)
            .equalsIgnoreCase(SessionViews.CATALOG + "." + SessionViews.NAMESPACE)
        && Sessions.classic(session).sessionState().catalog().getRawTempView(name).isEmpty();
  }

  private static void refuseWrite(String name) {
    throw new Refusals(name)
        .of(
            ErrorCode.UNSUPPORTED,
            "it is a virtual view, which has no rows of its own",
            "Write to the table beneath it, or define it again with pipeline_view_name.");
  }

  private static void refuseOption(String name, String what) {
    throw Refusals.reading(name)
        .of(
            ErrorCode.OPTION_CONFLICT,
            what + " does not apply to a view",
            "Set it on the read that the view is defined from.");
  }
}
