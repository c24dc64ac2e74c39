package io.sluice.ingest.landing;

import io.sluice.catalyst.Sessions;
import io.sluice.ingest.scan.SavedFormat;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.FolderMoves;
import io.sluice.ingest.schema.LandingFolder;
import io.sluice.interop.Scala;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.paths.SparkPath;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.read.streaming.ReadLimit;
import org.apache.spark.sql.connector.read.streaming.SupportsTriggerAvailableNow;
import org.apache.spark.sql.execution.streaming.Offset;
import org.apache.spark.sql.execution.streaming.Source;
import org.apache.spark.sql.execution.streaming.runtime.FileStreamSource;
import org.apache.spark.sql.execution.streaming.runtime.FileStreamSourceLog;
import org.apache.spark.sql.execution.streaming.runtime.FileStreamSourceOffset;
import org.apache.spark.sql.types.StructType;

/**
 * Spark's file source, which finds and remembers the files, with {@link SavedFormat} to read them.
 */
final class LandingSource implements Source, SupportsTriggerAvailableNow {
  private final SparkSession session;
  private final FileScan scan;
  private final FileStreamSource files;
  private final FileStreamSourceLog log;
  private final FolderMoves moves;
  private final Optional<SourceCleaner> cleaner;

  LandingSource(SparkSession session, String pattern, String metadataPath, FileScan scan)
      throws IOException {
    this.session = session;
    this.scan = scan;
    Map<String, String> options = new HashMap<>(scan.options().values());
    // By default Spark forgets, and never reads, files a week older than the newest that it saw.
    options.putIfAbsent("maxfileage", "365000d");
    options.putIfAbsent(FileOptions.RECURSIVE, "true");
    options.computeIfPresent(
        "maxbytespertrigger", (key, size) -> String.valueOf(JavaUtils.byteStringAsBytes(size)));
    // A stream refuses these; they apply when a batch is read.
    options.keySet().removeAll(List.of("modifiedbefore", "modifiedafter"));
    files =
        new FileStreamSource(
            Sessions.classic(session),
            pattern,
            "text",
            scan.schema(),
            Scala.seq(List.of()),
            metadataPath,
            Scala.map(options));
    log = new FileStreamSourceLog(FileStreamSourceLog.VERSION(), session, metadataPath);
    moves =
        FolderMoves.follow(session, new Path(metadataPath), scan, files.currentLogOffset() >= 0);
    cleaner =
        scan.options().cleans()
            ? Optional.of(new SourceCleaner(session, new Path(metadataPath), scan))
            : Optional.empty();
    if (moves.hasMoved()) {
      for (FileStreamSource.FileEntry read : (FileStreamSource.FileEntry[]) log.allFiles()) {
        markAsRead(moves.now(read.sparkPath().toPath()), read.timestamp());
      }
    }
    if (scan.options().isOff("includeexistingfiles") && !scan.landing().stateFolder().isEmpty()) {
      long now = System.currentTimeMillis();
      Optional<LandingFolder.Skipped> skipped =
          LandingFolder.skipped(session, scan.landing().stateFolder(), scan.options()).read();
      for (String file : skipped.map(LandingFolder.Skipped::files).orElse(List.of())) {
        markAsRead(scan.landing().resolve(file), now);
      }
    }
  }

  /** Spark compares paths as text, and a listing may spell one as file:/a or as file:///a. */
  private void markAsRead(Path file, long time) {
    String spelt = SparkPath.fromPath(file).urlEncoded();
    for (String url : List.of(spelt, spelt.replaceFirst("^([^:/]+):/(?!/)", "$1:///"))) {
      files.seenFiles().add(SparkPath.fromUrlString(url), time);
    }
  }

  @Override
  public Dataset<Row> getBatch(scala.Option<Offset> start, Offset end) {
    long first = start.isDefined() ? FileStreamSourceOffset.apply(start.get()).logOffset() + 1 : 0;
    long last = FileStreamSourceOffset.apply(end).logOffset();
    List<Path> batch = logged(first, last).map(moves::now).filter(scan.landing()::shows).toList();
    Dataset<Row> rows = SavedFormat.over(session, batch, scan, true);
    cleaner.ifPresent(own -> own.planned(last, SavedFormat.filesOf(rows)));
    return rows;
  }

  private Stream<Path> logged(long first, long last) {
    return Arrays.stream(log.get(scala.Option.apply(first), scala.Option.apply(last)))
        .flatMap(batch -> Arrays.stream(batch._2()))
        .map(entry -> entry.sparkPath().toPath());
  }

  /** Spark's source checks the options of cleanSource, but must not do the cleaning. */
  @Override
  public void commit(Offset end) {
    cleaner.ifPresent(own -> own.completed(FileStreamSourceOffset.apply(end).logOffset()));
  }

  @Override
  public StructType schema() {
    return scan.schema();
  }

  @Override
  public scala.Option<Offset> getOffset() {
    return files.getOffset();
  }

  @Override
  public ReadLimit getDefaultReadLimit() {
    return files.getDefaultReadLimit();
  }

  @Override
  public org.apache.spark.sql.connector.read.streaming.Offset latestOffset(
      org.apache.spark.sql.connector.read.streaming.Offset start, ReadLimit limit) {
    return files.latestOffset(start, limit);
  }

  @Override
  public void prepareForTriggerAvailableNow() {
    files.prepareForTriggerAvailableNow();
  }

  @Override
  public void stop() {
    files.stop();
  }

  @Override
  public String toString() {
    return "Files[" + new Path(scan.landing().folder()).toUri().getPath() + "]";
  }
}
