package io.sluice.format.delta.log;

import io.sluice.filesystem.Folders;
import io.sluice.format.delta.action.Commit;
import io.sluice.format.delta.shim.DeltaActions;
import io.sluice.interop.Scala;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.CurrentTransactionInfo;
import org.apache.spark.sql.delta.DeltaConfigs;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.DeltaOptions;
import org.apache.spark.sql.delta.IsolationLevel;
import org.apache.spark.sql.delta.NoMapping$;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.RowTracking$;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.FileAction;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.constraints.Constraint;
import org.apache.spark.sql.delta.files.DelayedCommitProtocol;
import org.apache.spark.sql.delta.hooks.AutoCompact$;
import org.apache.spark.sql.delta.hooks.CheckpointHook$;
import org.apache.spark.sql.delta.hooks.PostCommitHook;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Tuple2;
import scala.collection.immutable.Seq;

/**
 * A delta-spark transaction that can take back the data files it wrote. Delta's own leaves them for
 * VACUUM when a job fails, and does not say which they were. It also recognises its own commit.
 */
public final class TraceableTransaction extends OptimisticTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(TraceableTransaction.class);

  private final TableLog log;
  private final ParquetOptions options;
  private String mark = UUID.randomUUID().toString();
  private boolean wroteFiles;
  private Optional<Commit> committing = Optional.empty();

  public TraceableTransaction(TableLog log, Snapshot snapshot) {
    this(log, snapshot, log.fileOptions());
  }

  /** The options hold for every file that it writes, also for Delta's own commands. */
  public TraceableTransaction(TableLog log, Snapshot snapshot, ParquetOptions options) {
    super(snapshot.deltaLog(), Scala.none(), snapshot);
    this.log = log;
    this.options = options;
  }

  /** The tags must have the commit's id. */
  public void commit(
      Commit commit,
      List<Action> actions,
      DeltaOperations.Operation operation,
      Map<String, String> tags) {
    committing = Optional.of(commit);
    commit(Scala.seq(actions), operation, Scala.map(tags));
  }

  /**
   * A store that repeats an upload can find its own first try in the way. Delta would take that for
   * a rival's commit, and commit the same files again.
   */
  @Override
  public Tuple2<Object, CurrentTransactionInfo> checkForConflicts(
      long version, CurrentTransactionInfo info, int attempt, IsolationLevel isolation) {
    try {
      if (log.firstLineOf(version).orElse("").contains(committing.orElseThrow().id())) {
        throw new IllegalStateException("Version %d is this commit".formatted(version));
      }
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
    return super.checkForConflicts(version, info, attempt, isolation);
  }

  /**
   * Under a change feed, Delta refuses files in a commit that turns column mapping on or drops a
   * column. But a new table has no earlier rows to misread, and an overwrite that drops a column
   * gives the feed what DROP COLUMN and then an overwrite would. So for those the feed is hidden
   * from the check; the protocol already has the feature.
   */
  @Override
  public Seq<Action> prepareCommit(Seq<Action> actions, DeltaOperations.Operation operation) {
    Map<String, String> feed = new HashMap<>(Scala.javaMap(metadata().configuration()));
    feed.keySet().retainAll(Set.of("delta.enableChangeDataFeed", "delta.enableChangeDataCapture"));
    boolean overwrites = committing.map(commit -> commit.history().overwrite()).orElse(false);
    boolean isHarmless = readVersion() < 0 || (overwrites && mapsColumns(snapshot().metadata()));
    if (!isHarmless || newMetadata().isEmpty() || feed.isEmpty() || !mapsColumns(metadata())) {
      return super.prepareCommit(actions, operation);
    }
    editProperties(own -> own.keySet().removeAll(feed.keySet()));
    List<Action> prepared = Scala.list(super.prepareCommit(actions, operation));
    editProperties(own -> own.putAll(feed));
    return Scala.seq(
        prepared.stream().map(action -> action instanceof Metadata ? metadata() : action).toList());
  }

  private void editProperties(Consumer<Map<String, String>> edit) {
    Metadata old = metadata();
    Map<String, String> properties = new HashMap<>(Scala.javaMap(old.configuration()));
    edit.accept(properties);
    newMetadata_$eq(
        scala.Option.apply(
            new Metadata(
                old.id(),
                old.name(),
                old.description(),
                old.format(),
                old.schemaString(),
                old.partitionColumns(),
                Scala.map(properties),
                old.createdTime())));
  }

  private static boolean mapsColumns(Metadata metadata) {
    return !metadata.columnMappingMode().equals(NoMapping$.MODULE$);
  }

  /** Delta's constructor calls this, before this class has its fields. */
  @Override
  public void registerPostCommitHook(PostCommitHook hook) {
    if (hook instanceof CheckpointHook$) {
      super.registerPostCommitHook(new PostCommitHooks.Checkpoint(hook, () -> log));
    } else if (hook instanceof AutoCompact$ && options.encrypt(log.configuration())) {
      // It would not see a write's keys, and would put the columns' bounds into the log.
      LOG.info("Delta's auto compaction is not run on encrypted files; maintain compacts them");
    } else if (hook instanceof AutoCompact$ && !options.forSession().isEmpty()) {
      super.registerPostCommitHook(new PostCommitHooks.Compaction(hook, options));
    } else {
      super.registerPostCommitHook(hook);
    }
  }

  @Override
  public Seq<FileAction> writeFiles(
      Dataset<?> rows,
      scala.Option<DeltaOptions> given,
      boolean isOptimize,
      Seq<Constraint> constraints) {
    UnaryOperator<String> filter = options.statisticsFilter(log.configuration());
    scala.Option<DeltaOptions> own =
        given.isDefined() ? given : scala.Option.apply(options.forDelta(log.session()));
    return Scala.seq(
        Scala.list(super.writeFiles(rows, own, isOptimize, constraints)).stream()
            .map(
                file ->
                    file instanceof AddFile added && added.stats() != null
                        ? DeltaActions.withStatistics(added, filter.apply(added.stats()))
                        : file)
            .toList());
  }

  @Override
  public DelayedCommitProtocol getCommitter(Path table) {
    wroteFiles = true;
    // A rival takes data files for a stranger's unless the log's folder is there.
    deltaLog().createLogDirectoriesIfNotExists();
    boolean randomFolders =
        (Boolean) DeltaConfigs.RANDOMIZE_FILE_PREFIXES().fromMetaData(metadata())
            || mapsColumns(metadata());
    scala.Option<Object> folderLength =
        randomFolders
            ? scala.Option.apply(DeltaConfigs.RANDOM_PREFIX_LENGTH().fromMetaData(metadata()))
            : Scala.none();
    return new MarkedFiles(
        table.toString(), folderLength, deltaDataSubdir(), mark, options.forTasks());
  }

  List<FileAction> write(SparkSession session, Dataset<Row> rows, Map<String, String> further) {
    DeltaOptions parsed = new ParquetOptions(further).forDelta(session);
    return Scala.list(writeFiles(rows, scala.Option.apply(parsed)));
  }

  public void registerMetrics(Map<String, Long> values) {
    Map<String, SQLMetric> metrics = new HashMap<>();
    for (Map.Entry<String, Long> value : values.entrySet()) {
      SQLMetric metric = SQLMetrics.createMetric(log.session().sparkContext(), value.getKey());
      metric.set(value.getValue().longValue());
      metrics.put(value.getKey(), metric);
    }
    registerSQLMetrics(log.session(), Scala.map(metrics));
  }

  /** For a commit that keeps the ids of the rows that it copies: Delta must be told so. */
  public Map<String, String> tagsKeepingRowIds(Commit commit) {
    return Scala.javaMap(
        RowTracking$.MODULE$.addPreservedRowTrackingTagIfNotSet(
            snapshot(), Scala.map(commit.tags())));
  }

  /** Runs writes whose files outlive this transaction, and gives the step that deletes them. */
  Runnable writeApart(Runnable writes) {
    String own = mark;
    boolean wroteOwn = wroteFiles;
    String apart = UUID.randomUUID().toString();
    mark = apart;
    writes.run(); // If it fails, these are the files that the transaction takes back.
    mark = own;
    wroteFiles = wroteOwn;
    return () -> deleteMarked(apart);
  }

  public void deleteWrittenFiles() {
    if (wroteFiles) {
      deleteMarked(mark);
    }
  }

  private void deleteMarked(String wanted) {
    try {
      deleteMarked(
          deltaLog().dataPath().getFileSystem(log.configuration()), deltaLog().dataPath(), wanted);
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

  /**
   * Puts the transaction's mark in each file's name, and its options in each task's settings. Each
   * task gets its own copy.
   */
  private static final class MarkedFiles extends DelayedCommitProtocol {
    private static final long serialVersionUID = 1L;

    private final String mark;
    private final HashMap<String, String> settings;
    private final ArrayList<String> created = new ArrayList<>();

    MarkedFiles(
        String table,
        scala.Option<Object> folderLength,
        scala.Option<String> subfolder,
        String mark,
        Map<String, String> settings) {
      super("delta", table, folderLength, subfolder);
      this.mark = mark;
      this.settings = new HashMap<>(settings);
    }

    @Override
    public void setupTask(TaskAttemptContext context) {
      settings.forEach(context.getConfiguration()::set);
      super.setupTask(context);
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
