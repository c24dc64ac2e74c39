package io.sluice.run.exec;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeWrite;
import io.sluice.provenance.TargetProvenance;
import io.sluice.provenance.resume.AppendedRows;
import io.sluice.provenance.resume.BatchInput;
import io.sluice.provenance.resume.RowHashes;
import io.sluice.run.resume.BatchHashes;
import io.sluice.run.resume.BegunBatch;
import io.sluice.run.update.Update;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** What the unfinished runs of a batch have left in its sinks, beside its present input. */
record CommittedRows(Update update, NodeSpec node, BatchInput input) {
  /** Those that would store a row twice. The user's own transaction id decides that by itself. */
  static List<NodeSink> appendingSinksOf(NodeSpec node) {
    return node.writes().stream()
        .filter(write -> write.first().spec().transaction().isEmpty())
        .flatMap(write -> write.sinks().stream())
        .filter(sink -> !sink.replacesRows() && sink.spec().merge().isEmpty())
        .toList();
  }

  boolean areDropped() {
    return node.primarySink()
        .map(NodeSink::spec)
        .filter(sink -> !sink.isExternal())
        .filter(sink -> TargetProvenance.of(session(), sink).find().isEmpty())
        .isPresent();
  }

  /** Says so if someone has taken them out of a sink, perhaps to have them written again. */
  Optional<String> removal(BegunBatch last) {
    return appendingSinksOf(node).stream()
        .filter(sink -> !sink.spec().isExternal())
        .map(sink -> sink.spec().target())
        .filter(target -> new AppendedRows(session(), target, last.transactions()).areGone())
        .findFirst()
        .map(
            target ->
                "they have since been removed from "
                    + update.pipeline().names().shown(target.path()));
  }

  /** Why the rows cannot be compared with those of that batch, if they cannot. */
  Optional<String> obstacle(BegunBatch last, String doubt) {
    if (!input.hasColumnsOf(last.input())) {
      return Optional.of("its columns are now computed in another way");
    }
    if (!input.isComparable()) {
      return Optional.of(doubt + ", and the clock or chance hides whether two rows are the same");
    }
    BatchHashes noted = update.unfinished().hashes();
    if (!noted.of(last.transaction().version()).exists()) {
      input.asOf(last.input(), Set.of()).ifPresent(then -> noted.expect(last, then));
    }
    List<RowHashes> hashes =
        last.hashesAfter().values().stream().distinct().map(noted::of).toList();
    if (!hashes.stream().allMatch(RowHashes::exists)) {
      return Optional.of(doubt + ", and that run ended before it could note its rows");
    }
    for (NodeWrite write : node.writes()) {
      // Such a write is made once for each set of rows, which only a table or folder can follow.
      if (write.sinks().stream().anyMatch(sink -> sink.spec().isExternal())
          && write.sinks().stream()
                  .map(sink -> last.hashesAfter().getOrDefault(sink.key(), 0L))
                  .distinct()
                  .count()
              > 1) {
        return Optional.of(doubt);
      }
    }
    for (RowHashes earlier : input.mayBeSnapshot() ? hashes : List.<RowHashes>of()) {
      long added = earlier.subtractFrom(input.rows()).count();
      if (added > 0 && added < input.rows().count()) {
        return Optional.of(
            doubt
                + ", and its rows carry the time, so they may be a snapshot that is needed whole");
      }
    }
    return Optional.empty();
  }

  /** For each sink, the rows that it lacks. Sinks that lack the same get the same frame. */
  Function<NodeSink, Dataset<Row>> lacking(BegunBatch batch, Dataset<Row> rows) {
    Map<Long, Dataset<Row>> frames = new HashMap<>();
    for (long version : batch.hashes().values()) {
      frames.computeIfAbsent(
          version, first -> update.unfinished().hashes().of(first).subtractFrom(rows));
    }
    return sink -> frames.getOrDefault(batch.hashes().get(sink.key()), rows);
  }

  /** Stops the node, unless the user has chosen to add all its rows. */
  void stopUnlessKept(String reason) {
    if (!update.settings().keepsRows()) {
      throw new PipelineException(
          ErrorCode.RUN_UNFINISHED,
          "An unfinished run has committed rows of it, and it is not known which to add now: %s."
              .formatted(reason),
          ("'run --keep-rows --select %s' adds all its rows; to have none twice, first delete"
                  + " those of that run. Or %s")
              .formatted(node.name(), Remedies.rebuild(node)));
    }
  }

  private SparkSession session() {
    return input.rows().sparkSession();
  }
}
