package io.sluice.catalog;

import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.DropView;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Resolves the SQL views of Sluice's catalog. Spark itself asks no other catalog than its own for
 * views.
 */
public record StoredViewRule(SparkSession session) {
  public static void install(SparkSessionExtensions extensions) {
    Plans.resolveFirst(extensions, (session, node) -> new StoredViewRule(session).resolve(node));
  }

  private LogicalPlan resolve(LogicalPlan node) {
    if (node instanceof DropView drop && drop.child() instanceof UnresolvedIdentifier name) {
      Catalogs.Name own = ownName(name.nameParts()).orElse(null);
      boolean drops =
          own != null
              && (new StoredViews(session, own).exists()
                  || (drop.ifExists() && !GovernedTables.isDelta(own)));
      return drops ? new DropTable(name, drop.ifExists(), false) : node;
    }
    if (!(node instanceof UnresolvedRelation relation)) {
      return node;
    }
    return ownName(relation.multipartIdentifier())
        .flatMap(
            name -> new StoredViews(session, name).rows().map(rows -> read(relation, name, rows)))
        .orElse(node);
  }

  private static LogicalPlan read(
      UnresolvedRelation relation, Catalogs.Name name, Supplier<Dataset<Row>> rows) {
    // The options also tell a DELETE, UPDATE or MERGE, which Delta would carry through to the
    // table.
    if (relation.isStreaming() || !relation.options().isEmpty()) {
      throw new Refusals("use", name.toString())
          .of(
              ErrorCode.UNSUPPORTED,
              "it is a stored view, which is only read, as a batch and without options",
              "Use the table beneath it.");
    }
    return Plans.named(name, Plans.inPlaceOf(relation, rows.get()));
  }

  private Optional<Catalogs.Name> ownName(scala.collection.immutable.Seq<String> parts) {
    return Sessions.classic(session).sessionState().catalog().isTempView(parts)
        ? Optional.empty()
        : Optional.of(Catalogs.inPlan(session, Scala.list(parts))).filter(Catalogs.Name::isOwn);
  }
}
