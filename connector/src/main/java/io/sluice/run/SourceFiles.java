package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.FileSource;
import io.sluice.spec.Names;
import java.net.URI;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The files of a source, in order, and the columns that their folders add. */
record SourceFiles(
    SparkSession session, FileSource source, List<Path> paths, List<String> partitions) {
  private static final String RECURSIVE = "recursivefilelookup";

  /** Spark's own listing, so that hidden files and its filtering options are treated as ever. */
  static SourceFiles list(SparkSession session, FileSource source) {
    Dataset<Row> listing = listing(session.read().options(source.options()), source.path());
    List<String> columns = List.of(listing.columns());
    SourceFiles files =
        new SourceFiles(session, source, pathsOf(listing), columns.subList(1, columns.size()));
    if (!source.options().containsKey(RECURSIVE)) {
      files.refuseSkipped();
    }
    return files;
  }

  static String glob(Path file) {
    return Names.literalGlob(file.toString());
  }

  /** The files' undecoded text in the column {@code value}, by line or by file. */
  Dataset<Row> text(boolean wholeFiles) {
    return session
        .read()
        .options(source.options())
        .option(RECURSIVE, true) // No partition columns, of which one could be named value.
        .option("wholetext", wholeFiles)
        .text(paths.stream().map(SourceFiles::glob).toArray(String[]::new));
  }

  /** Spark passes over plain subfolders, and over files that lie beside partition folders. */
  private void refuseSkipped() {
    DataFrameReader recursive = session.read().options(source.options()).option(RECURSIVE, true);
    Set<Path> listed = new HashSet<>(paths);
    long depth =
        partitions.isEmpty()
            ? 0
            : paths.stream().mapToLong(SourceFiles::partitionDepth).max().orElse(0);
    Optional<Path> skipped =
        pathsOf(listing(recursive, source.path())).stream()
            .filter(file -> !listed.contains(file) || partitionDepth(file) < depth)
            .findFirst();
    if (skipped.isPresent()) {
      throw new PipelineException(
          ErrorCode.SOURCE_FAILED,
          "Spark would skip '%s', which lies in the source's folder."
              .formatted(skipped.get().toUri().getPath()),
          "Set reader_kwargs: {recursiveFileLookup: true} to read every file, or false to skip"
              + " it.");
    }
  }

  private static long partitionDepth(Path file) {
    return Arrays.stream(file.getParent().toString().split("/", -1))
        .filter(folder -> folder.contains("="))
        .count();
  }

  private static Dataset<Row> listing(DataFrameReader reader, String path) {
    return reader.format("text").schema("`not a partition` STRING").load(path);
  }

  private static List<Path> pathsOf(Dataset<Row> listing) {
    return Arrays.stream(listing.inputFiles())
        .sorted()
        .map(uri -> new Path(URI.create(uri)))
        .toList();
  }
}
