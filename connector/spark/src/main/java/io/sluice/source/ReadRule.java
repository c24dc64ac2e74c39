package io.sluice.source;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.interop.Unchecked;
import io.sluice.options.ReadRequest;
import io.sluice.stored.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.streaming.StreamingRelationV2;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Replaces a read of Sluice's format with the plan of another frame. That frame's own scan then
 * runs, with every optimization that Spark and Delta have for it; a scan that wrapped it would have
 * none.
 */
public final class ReadRule extends Rule<LogicalPlan> {
  private final SparkSession session;

  /** What the data source hands Spark for a read. Its schema is the user's, or has no columns. */
  public interface Placeholder extends SupportsRead {
    @Override
    default Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_READ, TableCapability.MICRO_BATCH_READ);
    }

    @Override
    default ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      throw Sessions.needsExtension("This use of format(\"pipeline\")");
    }
  }

  private ReadRule(SparkSession session) {
    this.session = session;
  }

  /**
   * It runs just after Spark has looked the format up, before any column is resolved against that.
   */
  public static void install(SparkSessionExtensions extensions) {
    extensions.injectResolutionRule(ReadRule::new);
  }

  public static void requireInstalled() {
    if (!Sessions.classic(SparkSession.active())
        .sessionState()
        .analyzer()
        .extendedResolutionRules()
        .exists(rule -> rule instanceof ReadRule)) {
      throw Sessions.needsExtension("This use of format(\"pipeline\")");
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.resolveOperatorsUp(Plans.everyNode(this::resolve));
  }

  private LogicalPlan resolve(LogicalPlan node) {
    if (node instanceof DataSourceV2Relation batch && batch.table() instanceof Placeholder) {
      return read(node, batch.options());
    }
    return node instanceof StreamingRelationV2 stream && stream.table() instanceof Placeholder
        ? read(node, stream.extraOptions())
        : node;
  }

  private LogicalPlan read(LogicalPlan node, CaseInsensitiveStringMap given) {
    Map<String, String> options = new HashMap<>(given.asCaseSensitiveMap());
    // Spark passes several paths as JSON.
    List<String> paths =
        Optional.ofNullable(options.remove("paths"))
            .map(json -> List.of(Unchecked.call(() -> Json.read(json, String[].class))))
            .orElse(List.of());
    Optional<StructType> schema = Optional.of(node.schema()).filter(own -> !own.isEmpty());
    ReadRequest request = new ReadRequest(options, paths, schema, node.isStreaming());
    return Plans.inPlaceOf(node, Reads.load(session, request));
  }
}
