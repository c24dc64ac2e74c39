package io.sluice.bridge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaConfigs;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.NoMapping$;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.files.DelayedCommitProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A delta-spark transaction that can take back the data files it wrote. Delta's own leaves them for
 * VACUUM when a job fails, and does not say which they were.
 */
final class TraceableTransaction extends OptimisticTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(TraceableTransaction.class);

  private String mark = UUID.randomUUID().toString();
  private boolean wroteFiles;

  TraceableTransaction(DeltaLog log, Snapshot snapshot) {
    super(log, Scala.none(), snapshot);
  }

  @Override
  public DelayedCommitProtocol getCommitter(Path table) {
    wroteFiles = true;
    // A rival takes data files for a stranger's unless the log's folder is there.
    deltaLog().createLogDirectoriesIfNotExists();
    boolean randomFolders =
        (Boolean) DeltaConfigs.RANDOMIZE_FILE_PREFIXES().fromMetaData(metadata())
            || !metadata().columnMappingMode().equals(NoMapping$.MODULE$);
    scala.Option<Object> folderLength =
        randomFolders
            ? scala.Option.apply(DeltaConfigs.RANDOM_PREFIX_LENGTH().fromMetaData(metadata()))
            : Scala.none();
    return new MarkedFiles(table.toString(), folderLength, deltaDataSubdir(), mark);
  }

  List<FileAction> write(SparkSession session, Dataset<Row> rows, Map<String, String> options) {
    DeltaOptions parsed =
        new DeltaOptions(Scala.map(options), Sessions.classic(session).sessionState().conf());
    return Scala.list(
        writeFiles((org.apache.spark.sql.classic.Dataset<?>) rows, scala.Option.apply(parsed)));
  }

  /** Runs writes whose files outlive this transaction, and gives the step that deletes them. */
  Runnable writeApart(Configuration configuration, Runnable writes) {
    String own = mark;
    boolean wroteOwn = wroteFiles;
    String apart = UUID.randomUUID().toString();
    mark = apart;
    writes.run(); // If it fails, these are the files that the transaction takes back.
    mark = own;
    wroteFiles = wroteOwn;
    return () -> deleteMarked(configuration, apart);
  }

  void deleteWrittenFiles(Configuration configuration) {
    if (wroteFiles) {
      deleteMarked(configuration, mark);
    }
  }

  private void deleteMarked(Configuration configuration, String wanted) {
    try {
      deleteMarked(
          deltaLog().dataPath().getFileSystem(configuration), deltaLog().dataPath(), wanted);
    } catch (IOException failure) {
      LOG.warn("Uncommitted files stay until VACUUM removes them", failure);
    }
  }

  private void deleteMarked(FileSystem files, Path folder, String wanted) throws IOException {
    for (FileStatus entry : Folders.list(files, folder)) {
      if (entry.isDirectory() && !entry.getPath().equals(deltaLog().logPath())) {
        deleteMarked(files, entry.getPath(), wanted);
      } else if (entry.getPath().getName().contains(wanted)) {
        files.delete(entry.getPath(), false);
      }
    }
  }

  /** Puts the transaction's mark in each file's name. Each task gets its own copy. */
  private static final class MarkedFiles extends DelayedCommitProtocol {
    private static final long serialVersionUID = 1L;

    private final String mark;
    private final ArrayList<String> created = new ArrayList<>();

    MarkedFiles(
        String table,
        scala.Option<Object> folderLength,
        scala.Option<String> subfolder,
        String mark) {
      super("delta", table, folderLength, subfolder);
      this.mark = mark;
    }

    @Override
    public String newTaskTempFile(
        TaskAttemptContext context, scala.Option<String> folder, String extension) {
      String file = super.newTaskTempFile(context, folder, "-" + mark + extension);
      created.add(file);
      return file;
    }

    /** A killed task may still be writing when the driver looks. */
    @Override
    public void abortTask(TaskAttemptContext context) {
      Folders.deleteQuietly(created.stream().map(Path::new).toList(), context.getConfiguration());
    }
  }
}
