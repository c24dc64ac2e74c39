package io.sluice.run.exec;

import io.sluice.options.WriteParser;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.run.resume.BegunBatch;
import io.sluice.run.update.Update;
import io.sluice.run.update.WriteOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.write.WritePlanner;
import io.sluice.write.destination.Destination;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Asks a node's sinks what they have of its last batch, since a failure may follow a commit. */
final class BatchCommits {
  private BatchCommits() {}

  /** Records the answer. A topic, a custom writer and the user's own transaction id give none. */
  static void settle(Update update, NodeSpec node) {
    List<BegunBatch> batches = update.unfinished().batchesOf(node.name());
    if (batches.isEmpty()) {
      return;
    }
    BegunBatch batch = batches.get(batches.size() - 1);
    List<String> committed = new ArrayList<>();
    for (NodeWrite write : node.writes()) {
      if (update.state().isOver(write) && !batch.written().isEmpty()) {
        committed.addAll(keysOf(write));
      } else if (!has(write, batch) && write.first().spec().transaction().isEmpty()) {
        List<Destination> sinks = open(update.sessionFor(node), write, batch);
        for (int index = 0; index < sinks.size(); index++) {
          if (sinks.get(index).isAlreadyCommitted()) {
            committed.add(write.sinks().get(index).key());
          }
        }
      }
    }
    update.unfinished().wrote(node, committed);
  }

  static boolean has(NodeWrite write, BegunBatch batch) {
    return batch.written().containsAll(keysOf(write));
  }

  static List<String> keysOf(NodeWrite write) {
    return write.sinks().stream().map(NodeSink::key).toList();
  }

  private static List<Destination> open(SparkSession session, NodeWrite write, BegunBatch batch) {
    Map<String, String> options = new WriteOptions(write).as(batch.transaction()).toMap();
    return new WritePlanner(
            session,
            WriteParser.parse(options, WriteParser.expectedContext(options), TableDirectory.NONE))
        .destinations();
  }
}
