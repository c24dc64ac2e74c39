package io.sluice.bridge;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.AppendData$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression$;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic$;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** Runs Spark's DataSource V2 write commands against a table that no catalog holds. */
public final class WriteCommands {
  private static final scala.collection.immutable.Map<String, String> NO_OPTIONS =
      Scala.map(Map.of());

  private final SparkSession session;
  private final DataSourceV2Relation relation;
  private final LogicalPlan query;

  public WriteCommands(Table table, Dataset<Row> frame) {
    this.session = frame.sparkSession();
    this.relation = DataSourceV2Relation.create(table, Scala.none(), Scala.none());
    this.query = frame.queryExecution().analyzed();
  }

  public void append() {
    run(Reflective.call(AppendData$.MODULE$, "byName", relation, query, NO_OPTIONS));
  }

  public void truncate() {
    run(
        Reflective.call(
            OverwriteByExpression$.MODULE$,
            "byName",
            relation,
            query,
            Literal.TrueLiteral(),
            NO_OPTIONS));
  }

  public void overwritePartitions() {
    run(
        Reflective.call(
            OverwritePartitionsDynamic$.MODULE$, "byName", relation, query, NO_OPTIONS));
  }

  private void run(Object command) {
    // Building a frame from a command executes it.
    Plans.frame(session, (LogicalPlan) command);
  }
}
