package io.sluice.run.repair;

import io.sluice.options.WriteParser;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.run.state.StoredRows;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.write.WritePlanner;
import io.sluice.write.quarantine.KeptRejects;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The rejects of one write of a node. */
public record NodeRejects(SparkSession session, NodeSpec node, NodeWrite write, KeptRejects kept) {
  /** For each write that has a quarantine. The session is the node's. */
  public static List<NodeRejects> of(SparkSession session, NodeSpec node) {
    List<NodeRejects> all = new ArrayList<>();
    for (NodeWrite write : node.writes()) {
      Map<String, String> options = new WriteOptions(write).toMap();
      new WritePlanner(
              session,
              WriteParser.parse(options, WriteParser.expectedContext(options), TableDirectory.NONE))
          .keptRejects()
          .ifPresent(kept -> all.add(new NodeRejects(session, node, write, kept)));
    }
    return all;
  }

  /** The same for all the nodes whose rejects lie together. */
  public String identity() {
    return kept.store().target().path()
        + kept.store().owner().name().map(" as %s"::formatted).orElse("");
  }

  /** What a read or write needs to reach these rows, and no others. */
  Map<String, String> options() {
    return StoredRows.optionsFor(kept.store().target(), kept.store().owner());
  }

  public boolean quarantinesRows() {
    return kept.sinks().get(0).quarantinesRows();
  }

  public String path() {
    return kept.store().target().path();
  }

  /** As they are now. Empty before the first write. */
  public Optional<Dataset<Row>> rows() {
    return StoredRows.ifPresent(
        () -> session.read().format("pipeline").options(options()).load(path()));
  }
}
