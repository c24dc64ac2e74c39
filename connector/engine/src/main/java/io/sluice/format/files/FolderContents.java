package io.sluice.format.files;

import io.sluice.datafile.FilePlan;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Folders;
import io.sluice.spec.Format;
import io.sluice.storage.Storage;
import io.sluice.storage.TargetLocation;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;

/** The data files in a folder of plain files, and the refusal of whatever else may be there. */
public final class FolderContents {
  /** Spark's readers see only the files that this log of Spark's own stream sink lists. */
  public static final String SPARK_LOG = "_spark_metadata";

  private static final List<String> TABLE_FORMATS = List.of("_delta_log", ".hoodie");

  private final Storage storage;
  private final Refusals refusals;
  private final Format format;
  private final Pattern dataFile;

  FolderContents(TargetLocation place, Format format) {
    this.storage = place.storage();
    this.refusals = place.refusals();
    this.format = format;
    String extension =
        switch (format) {
          case JSON, JSONL -> "json|jsonl|ndjson";
          case TEXT -> "txt";
          default -> format.label();
        };
    this.dataFile =
        Pattern.compile(
            "([^/=]+=[^/]*/)*[^/]+\\.(%s)(\\.(gz|bz2|deflate|lz4|snappy|zst))?"
                .formatted(extension));
  }

  /** Files that a table's log names are not ours to add to or delete. */
  void checkIsNoTable(Refusals refused) throws IOException {
    for (Path folder = storage.root();
        folder != null;
        folder = folder.getName().contains("=") ? folder.getParent() : null) {
      for (String log : TABLE_FORMATS) {
        if (storage.exists(new Path(folder, log))) {
          throw refused.of(
              ErrorCode.TARGET_NOT_FILES,
              "it belongs to a table with a %s, but the format is '%s'"
                  .formatted(log, format.label()),
              "Choose another folder, or the table's own format.");
        }
      }
    }
  }

  boolean hasSparkLog() throws IOException {
    return storage.exists(new Path(storage.root(), SPARK_LOG));
  }

  /** Relative and URI-encoded. Refuses a folder with anything else that a reader would see. */
  List<String> dataFiles() throws IOException {
    List<String> found = new ArrayList<>();
    collect(storage.root(), "", found);
    return found;
  }

  /** The columns that a data file's folders are named after. */
  static List<String> partitionColumns(String file) {
    List<String> parts = List.of(URI.create(file).getPath().split("/", -1));
    return parts.subList(0, parts.size() - 1).stream()
        .map(part -> ExternalCatalogUtils.unescapePathName(part.substring(0, part.indexOf('='))))
        .toList();
  }

  static String partitionOf(String file) {
    return file.substring(0, file.lastIndexOf('/') + 1);
  }

  private void collect(Path folder, String above, List<String> found) throws IOException {
    for (FileStatus entry : storage.list(folder)) {
      String name = entry.getPath().getName();
      if (entry.getPath().equals(storage.root())) {
        throw foreign(name);
      }
      if (TABLE_FORMATS.contains(name)) {
        throw foreign(above + name);
      }
      if (Folders.isHidden(name)) {
        continue;
      }
      if (entry.isDirectory()) {
        collect(entry.getPath(), above + name + "/", found);
      } else if (dataFile.matcher(above + name).matches() && !name.contains(FilePlan.MARK)) {
        found.add(storage.root().toUri().relativize(entry.getPath().toUri()).toString());
      } else {
        throw foreign(above + name);
      }
    }
  }

  private PipelineException foreign(String file) {
    return refusals.of(
        ErrorCode.TARGET_NOT_FILES,
        "the location holds '%s', which is no part of a folder of %s files"
            .formatted(file, format.label()),
        "Move it away, or choose another folder.");
  }
}
