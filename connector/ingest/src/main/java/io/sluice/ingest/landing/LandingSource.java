package io.sluice.ingest.landing;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.ingest.scan.SavedFormat;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.FolderMoves;
import io.sluice.ingest.schema.LandingFolder;
import io.sluice.interop.Unchecked;
import io.sluice.spec.FileOptions;
import io.sluice.storage.Storage;
import io.sluice.storage.StreamCheckpointLog;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.paths.SparkPath;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.streaming.ReadAllAvailable;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.execution.streaming.Offset;
import org.apache.spark.sql.execution.streaming.Source;
import org.apache.spark.sql.execution.streaming.runtime.FileStreamSource;
import org.apache.spark.sql.execution.streaming.runtime.FileStreamSourceLog;
import org.apache.spark.sql.execution.streaming.runtime.FileStreamSourceOffset;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A stream of a folder's files, with {@link SavedFormat} to read them. Its log and offsets are
 * those of Spark's file source, which itself could not take a file a second time.
 */
final class LandingSource implements Source, SupportsTriggerAvailableNow {
  private final SparkSession session;
  private final FileScan scan;
  private final FileStreamSourceLog log;
  private final FolderMoves moves;
  private final LandingListing listing;
  private final BatchLimits limits;
  private final ReadFiles read;
  private final SourceCleaner cleaner;
  private final Deque<FileStatus> waiting = new ArrayDeque<>();
  private List<FileStatus> listed = List.of();
  private long lastBatch;
  private long newestTime;
  private boolean listsOnce;
  private boolean hasListed;

  /** After a restart Spark asks for its last batch again, even if the sink has those rows. */
  private boolean isDelivered;

  LandingSource(SparkSession session, String pattern, String metadataPath, FileScan scan)
      throws IOException {
    this.session = session;
    this.scan = scan;
    FileOptions options = scan.options();
    Path state = new Path(metadataPath);
    FileGlob glob = new FileGlob(session, pattern, options);
    listing = new LandingListing(session, glob, options);
    limits = BatchLimits.of(options);
    cleaner = new SourceCleaner(session, state, glob, options);
    log = new FileStreamSourceLog(FileStreamSourceLog.VERSION(), session, metadataPath);
    FileStreamSource.FileEntry[] entries = log.restore();
    lastBatch = Arrays.stream(entries).mapToLong(entry -> entry.batchId()).max().orElse(-1);
    moves = FolderMoves.follow(session, state, scan, lastBatch >= 0);
    Storage ledger = new Storage(session, new Path(state, "contents").toString(), options.values());
    read = new ReadFiles(scan, new FileLedger(ledger), new FileDigests(session, options));
    // A pipeline lists the files to skip in its state folder, and the cloudFiles source here.
    boolean isOfPipeline =
        options.isOff("includeexistingfiles") && !scan.landing().stateFolder().isEmpty();
    LandingFolder.skipped(
            session, isOfPipeline ? scan.landing().stateFolder() : metadataPath, options)
        .read()
        .ifPresent(skipped -> skipped.files().forEach(read::skip));
    note(entries);
    String checkpoint = state.getParent().getParent().toString();
    isDelivered =
        new StreamCheckpointLog(new Storage(session, checkpoint, options.values()))
            .isLastPlannedDelivered();
  }

  private void note(FileStreamSource.FileEntry[] entries) {
    for (FileStreamSource.FileEntry entry : entries) {
      read.taken(moves.now(entry.sparkPath().toPath()), entry.batchId(), entry.timestamp());
      newestTime = Math.max(newestTime, entry.timestamp());
    }
  }

  /** Spark calls this only once every batch up to the start is complete. */
  @Override
  public org.apache.spark.sql.connector.read.streaming.@Nullable Offset latestOffset(
      org.apache.spark.sql.connector.read.streaming.@Nullable Offset start, ReadLimit limit) {
    isDelivered = false;
    long completed = start == null ? -1 : FileStreamSourceOffset.apply((Offset) start).logOffset();
    if (waiting.isEmpty() && !(listsOnce && hasListed)) {
      listed = Unchecked.call(listing::files);
      hasListed = true;
      waiting.addAll(limits.ordered(read.unread(listed, completed), newestTime));
    }
    cleaner.removeExpired(listed, (file, time) -> read.wasRead(file, time, completed));
    List<FileStatus> batch = limits.take(waiting, limit instanceof ReadAllAvailable);
    if (!listsOnce) {
      limits.trim(waiting);
    }
    if (!batch.isEmpty()) {
      cleaner.checkDestinations(batch);
      append(batch);
    }
    return lastBatch < 0 ? null : new FileStreamSourceOffset(lastBatch);
  }

  private void append(List<FileStatus> batch) {
    FileStreamSource.FileEntry[] entries =
        batch.stream()
            .map(
                file ->
                    new FileStreamSource.FileEntry(
                        SparkPath.fromFileStatus(file).urlEncoded(),
                        file.getModificationTime(),
                        lastBatch + 1))
            .toArray(FileStreamSource.FileEntry[]::new);
    if (!log.add(lastBatch + 1, entries)) {
      throw Refusals.reading(scan.landing().folder())
          .of(
              ErrorCode.CHECKPOINT_CONFLICT,
              "another stream is running on the same checkpoint",
              "Stop one of them.");
    }
    lastBatch++;
    note(entries);
  }

  @Override
  public Dataset<Row> getBatch(scala.Option<Offset> start, Offset end) {
    long first = start.isDefined() ? FileStreamSourceOffset.apply(start.get()).logOffset() + 1 : 0;
    long last = FileStreamSourceOffset.apply(end).logOffset();
    List<Path> batch = logged(first, last).map(moves::now).filter(scan.landing()::shows).toList();
    Dataset<Row> rows = SavedFormat.over(session, batch, scan, true);
    List<FileStatus> found = SavedFormat.filesOf(rows);
    if (!isDelivered) {
      read.reading(batch, found);
      cleaner.planned(last, found);
    }
    return rows;
  }

  private Stream<Path> logged(long first, long last) {
    return Arrays.stream(log.get(scala.Option.apply(first), scala.Option.apply(last)))
        .flatMap(batch -> Arrays.stream(batch._2()))
        .map(entry -> entry.sparkPath().toPath());
  }

  @Override
  public void commit(Offset end) {
    cleaner.completed(FileStreamSourceOffset.apply(end).logOffset());
  }

  @Override
  public StructType schema() {
    return scan.schema();
  }

  @Override
  public scala.Option<Offset> getOffset() {
    throw new UnsupportedOperationException("Spark asks this source for latestOffset");
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    return limits.readLimit();
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    listsOnce = true;
  }

  @Override
  public void stop() {}

  @Override
  public String toString() {
    return "Files[" + new Path(scan.landing().folder()).toUri().getPath() + "]";
  }
}
