package io.sluice.ingest.landing;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.ingest.scan.SavedFormat;
import io.sluice.interop.Scala;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.streaming.runtime.MetadataLogFileIndex;
import org.apache.spark.sql.execution.streaming.sinks.FileStreamSink;
import org.apache.spark.sql.types.StructType;

/**
 * Lists a stream's files with Spark's indexes, which apply the filters and leave out empty files.
 */
record LandingListing(SparkSession session, FileGlob glob, FileOptions options) {
  List<FileStatus> files() throws IOException {
    List<Path> roots = glob.matches().stream().map(FileStatus::getPath).toList();
    if (roots.isEmpty()) {
      return List.of();
    }
    Map<String, String> settings = new HashMap<>(options.values());
    settings.putIfAbsent(FileOptions.RECURSIVE, "true");
    if (!isOfFileSink()) {
      List<FileStatus> files =
          SavedFormat.filesOf(
              new InMemoryFileIndex(
                  session,
                  Scala.seq(roots),
                  Scala.map(settings),
                  scala.Option.apply(new StructType()),
                  NoopCache$.MODULE$,
                  Scala.none(),
                  Scala.none()));
      // Such a sink may have begun during the listing.
      if (files.isEmpty() || !isOfFileSink()) {
        return files.stream().filter(file -> glob.landing().shows(file.getPath())).toList();
      }
    }
    Path folder = glob.storage().root();
    if (options.cleans()) {
      throw Refusals.reading(folder.toString())
          .of(
              ErrorCode.OPTION_CONFLICT,
              "its _spark_metadata would still list the files that cleanSource removes",
              "Remove cleanSource.");
    }
    return SavedFormat.filesOf(
        new MetadataLogFileIndex(session, folder, Scala.map(settings), Scala.none()));
  }

  /** In the folder of Spark's file sink, only the files that its log names are complete. */
  private boolean isOfFileSink() {
    return !glob.hasWildcard()
        && FileStreamSink.hasMetadata(
            Scala.seq(List.of(glob.landing().folder())),
            glob.storage().configuration(),
            Sessions.classic(session).sessionState().conf());
  }
}
