package io.sluice.datafile;

import static org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils.escapePathName;

import io.sluice.catalyst.RowProgram;
import io.sluice.error.TaskSecrets;
import io.sluice.filesystem.Folders;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names, opens, closes and, on failure, deletes the data files of one task attempt. */
public final class TaskFiles {
  private static final Logger LOG = LoggerFactory.getLogger(TaskFiles.class);
  private static final int CREATE_ATTEMPTS = 3;
  // Where a log holds the value, a folder's name may be cut to fit any file system.
  private static final int LONGEST_FOLDER = 60;

  private final FilePlan plan;
  private final String namePrefix;
  private final Path root;
  private final List<Series> unfinished = new ArrayList<>();
  private final List<Path> created = new ArrayList<>();
  private final List<NewFile> written = new ArrayList<>();
  private final UnaryOperator<InternalRow> storedColumns;
  private DataFormat.@Nullable Opener opener;

  public TaskFiles(FilePlan plan, int partition, String attempt) {
    this.plan = plan;
    this.root = new Path(plan.root());
    this.namePrefix =
        String.format(Locale.ROOT, "part-%05d-%s-%s-", partition, plan.writeId(), attempt);
    this.storedColumns =
        plan.isPlain() && !plan.partitionOrdinals().isEmpty()
            ? RowProgram.columns(
                    plan.schema(),
                    IntStream.range(0, plan.schema().size())
                        .filter(ordinal -> !plan.partitionOrdinals().contains(ordinal))
                        .toArray())
                ::apply
            : UnaryOperator.identity();
  }

  /** A file with the columns and no row. */
  public NewFile emptyFile() throws IOException {
    Series series = new Series(Map.of());
    series.file = series.openFile();
    series.closeFile();
    return written.get(written.size() - 1);
  }

  Series series(Map<String, String> partitionValues) {
    Series series = new Series(partitionValues);
    unfinished.add(series);
    return series;
  }

  void closeAll() {
    for (Series series : unfinished) {
      series.closeFile();
    }
    unfinished.clear();
  }

  List<NewFile> written() {
    return List.copyOf(written);
  }

  void deleteAll() {
    for (Series series : unfinished) {
      try {
        series.closeFile();
      } catch (RuntimeException failure) {
        LOG.debug("A file of a failed task did not close", TaskSecrets.hide(failure));
      }
    }
    Folders.deleteQuietly(created, opener().configuration());
  }

  private DataFormat.Opener opener() {
    if (opener == null) {
      opener = plan.format().openInTask();
    }
    return opener;
  }

  private String folderOf(Map<String, String> partitionValues) {
    StringBuilder folder = new StringBuilder();
    partitionValues.forEach(
        (name, value) -> {
          String text = value == null ? "__HIVE_DEFAULT_PARTITION__" : escapePathName(value);
          folder.append(escapePathName(name)).append('=');
          text.codePoints()
              .limit(plan.isPlain() ? Long.MAX_VALUE : LONGEST_FOLDER)
              .forEach(folder::appendCodePoint);
          folder.append('/');
        });
    return folder.toString();
  }

  private record OpenFile(Path relative, DataFormat.Output output, FileStatistics statistics) {}

  /** The files of one partition value, one after another. */
  final class Series {
    private final Map<String, String> partitionValues;
    private @Nullable OpenFile file;

    private Series(Map<String, String> partitionValues) {
      this.partitionValues = partitionValues;
    }

    void write(InternalRow row) {
      try {
        if (file == null) {
          file = openFile();
        }
        file.output().write(storedColumns.apply(row));
      } catch (Exception | FSError failure) { // Spark's writers do not declare IOException.
        throw plan.refusals().explain(failure);
      }
      file.statistics().add(row);
      if (file.statistics().rows() == plan.maxRowsPerFile()) {
        closeFile();
      }
    }

    private OpenFile openFile() throws IOException {
      for (int attempt = 1; ; attempt++) {
        Path relative =
            new Path(
                folderOf(partitionValues)
                    + namePrefix
                    + created.size()
                    + (plan.isPlain() ? "." : FilePlan.MARK)
                    + opener().extension().substring(1));
        Path path = new Path(root, relative);
        created.add(path);
        try {
          return new OpenFile(
              relative, opener().create(path), new FileStatistics(plan.statistics()));
        } catch (IOException failure) {
          // A failed rival may have removed the folder, still empty, between its creation and the
          // file's.
          if (attempt == CREATE_ATTEMPTS) {
            throw failure;
          }
        }
      }
    }

    private void closeFile() {
      OpenFile closing = file;
      if (closing == null) {
        return;
      }
      file = null;
      FileStatus status;
      try {
        closing.output().close();
        Path path = new Path(root, closing.relative());
        status = path.getFileSystem(opener().configuration()).getFileStatus(path);
      } catch (Exception | FSError failure) {
        throw plan.refusals().explain(failure);
      }
      written.add(
          new NewFile(
              closing.relative().toUri().toString(),
              partitionValues,
              status.getLen(),
              status.getModificationTime(),
              closing.statistics().rows(),
              closing.statistics().toJson()));
    }
  }
}
