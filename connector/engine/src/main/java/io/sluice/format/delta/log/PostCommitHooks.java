package io.sluice.format.delta.log;

import io.sluice.catalyst.Sessions;
import java.io.IOException;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FSError;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.CommittedTransaction;
import org.apache.spark.sql.delta.hooks.PostCommitHook;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The steps that follow a commit by delta-spark, where Sluice must add to Delta's own. */
final class PostCommitHooks {
  private static final Logger LOG = LoggerFactory.getLogger(PostCommitHooks.class);

  private PostCommitHooks() {}

  /** Delta's checkpoint, unless the last one needs repair. */
  record Checkpoint(PostCommitHook deltas, Supplier<TableLog> log) implements PostCommitHook {
    @Override
    public String name() {
      return deltas.name();
    }

    @Override
    public void run(SparkSession session, CommittedTransaction done) {
      long version = done.committedVersion();
      int interval = done.deltaLog().checkpointInterval(done.postCommitSnapshot().metadata());
      if (version == 0 || version % interval != 0) {
        deltas.run(session, done);
        return;
      }
      try {
        LogCheckpoints.write(log.get(), () -> deltas.run(session, done));
      } catch (IOException | RuntimeException | FSError failure) {
        LOG.warn("The commit is done, but its checkpoint failed", failure);
      }
    }
  }

  /** Delta's auto compaction, which takes Parquet's settings from the session. */
  record Compaction(PostCommitHook deltas, ParquetOptions options) implements PostCommitHook {
    @Override
    public String name() {
      return deltas.name();
    }

    @Override
    public void run(SparkSession session, CommittedTransaction done) {
      org.apache.spark.sql.classic.SparkSession own = Sessions.classic(session).cloneSession();
      options.forSession().forEach(own.conf()::set);
      own.withActive(
          () -> {
            deltas.run(own, done);
            return own;
          });
    }
  }
}
