package io.sluice.write;

import io.sluice.catalyst.Expressions;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.spec.Layout;
import io.sluice.spec.SinkSpec;
import io.sluice.write.destination.Destination;
import io.sluice.write.destination.SinkRequest;
import io.sluice.write.ownership.Owner;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** A shared sink's claim on its table, applied to frames instead of files. */
public final class Ownership {
  private final Owner owner;

  /** Reads the table's log, which knows the writer column and the other writers' predicates. */
  public Ownership(SparkSession session, SinkSpec sink) {
    this.owner = Destination.stored(new SinkRequest(session, sink)).owner();
  }

  /** Refuses what a write of this sink would, for how it is shared. */
  public static void check(SparkSession session, SinkSpec sink) {
    Destination.stored(new SinkRequest(session, sink)).owner();
  }

  /** An input column of the writer column's name is replaced, as in a write. */
  public Dataset<Row> mark(Dataset<Row> rows) {
    if (owner.column().isEmpty()) {
      return rows;
    }
    String name = owner.column().get();
    Column writer = functions.lit(owner.id().orElseThrow()).as(name);
    Stream<Column> others =
        Arrays.stream(rows.columns())
            .filter(column -> !column.equalsIgnoreCase(name))
            .map(Expressions::column);
    return rows.select(Stream.concat(Stream.of(writer), others).toArray(Column[]::new));
  }

  public Dataset<Row> filter(Dataset<Row> rows) {
    TableDefinition table =
        new TableDefinition(rows.schema(), Layout.NONE, Map.of(), Optional.empty());
    Dataset<Row> owned = rows.where(owner.rows(table).condition().get());
    return owner.column().map(owned::drop).orElse(owned);
  }
}
