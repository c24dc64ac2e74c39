package io.sluice.ingest.scan;

import io.sluice.error.PipelineException;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescueTally;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.RowReader;
import io.sluice.ingest.schema.ScanColumns;
import io.sluice.ingest.schema.TextRows;
import io.sluice.ingest.schema.TextValues;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.name.ColumnNames;
import io.sluice.rescue.RescueCounter;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** The rows of one piece of a file, with the values of its folders and what was rescued. */
final class FileRows implements Iterator<InternalRow> {
  private final FileScan scan;
  private final int[] wanted;
  private final Path file;
  private final RescuedData rescuedData;
  private final int rescuedPosition;
  private final @Nullable Object[] values;
  private final List<FolderValue> folderValues = new ArrayList<>();

  /** The task keeps only this until it ends, so that a finished file's buffers are freed. */
  private final AtomicReference<@Nullable RowReader> reader = new AtomicReference<>();

  private boolean isFilled;

  /** The value is null if the text does not fit the column. */
  private record FolderValue(int position, String text, @Nullable Object value) {}

  FileRows(
      ScanColumns columns,
      RescueCounter counter,
      PartitionedFile part,
      Configuration configuration,
      TypedFiles typed) {
    scan = columns.scan();
    wanted = columns.wanted().stream().mapToInt(Integer::intValue).toArray();
    boolean[] isNeeded = columns.needed();
    file = part.toPath();
    FilePiece piece =
        new FilePiece(file, part.start(), part.start() + part.length(), part.fileSize());
    rescuedData = new RescuedData(columns, piece, configuration);
    rescuedPosition = scan.rescuedPosition();
    values = new Object[scan.schema().size()];
    if (!scan.landing().folderColumns().isEmpty()) {
      scan.landing().folderValues(file).forEach(this::addFolderValue);
    }
    try {
      reader.set(
          switch (scan.options().format()) {
            case "csv", "excel" ->
                TabularFiles.rows(scan, isNeeded, piece, configuration, rescuedData);
            case "json", "xml" -> new JsonRows(scan, isNeeded, piece, configuration, rescuedData);
            case "text" -> new TextRows(scan.options(), piece, configuration);
            default -> typed.open(scan, isNeeded, part, rescuedData);
          });
    } catch (IOException | PipelineException failure) {
      throw failed(failure);
    }
    endWithTask(reader, rescuedData.tally(), counter, file + " " + part.start());
  }

  /** A query with a limit may never ask for the last row. */
  private static void endWithTask(
      AtomicReference<@Nullable RowReader> reader,
      RescueTally tally,
      RescueCounter counter,
      String piece) {
    TaskContext.get()
        .addTaskCompletionListener(
            (TaskCompletionListener)
                task -> {
                  IOUtils.closeQuietly(reader.getAndSet(null));
                  counter.add(piece, tally.result());
                });
  }

  private void addFolderValue(String name, String text) {
    Integer position = scan.positions().get(ColumnNames.key(name));
    if (position != null
        && !text.isEmpty()
        && scan.landing().folderColumns().stream().anyMatch(name::equalsIgnoreCase)) {
      Object value;
      try {
        value =
            new TextValues(new FileOptions("csv", scan.options().only("timezone")))
                .converter(scan.typeOf(position))
                .apply(text);
      } catch (RuntimeException misfit) {
        value = null;
      }
      folderValues.add(new FolderValue(position, text, value));
    }
  }

  @Override
  public boolean hasNext() {
    try {
      for (RowReader open = reader.get(); !isFilled && open != null; open = reader.get()) {
        Arrays.fill(values, null);
        if (open.next(values)) {
          addFolderValues();
          rescuedData.count();
          isFilled = !rescuedData.isDropped() && rescuedData.wantedTypes().isEmpty();
        } else {
          reader.set(null);
          open.close();
          rescuedData.wantedTypes().stopIfAny();
        }
      }
      return isFilled;
    } catch (IOException | PipelineException failure) {
      throw failed(failure);
    }
  }

  /** The file's own value wins; the folder's can still be read from the file's path. */
  private void addFolderValues() {
    for (FolderValue folder : folderValues) {
      if (values[folder.position()] == null) {
        values[folder.position()] = folder.value();
        if (folder.value() == null) {
          rescuedData.value(
              scan.schema().fieldNames()[folder.position()],
              RescuedData.json(folder.text()),
              scan.typeOf(folder.position()));
        }
      }
    }
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    isFilled = false;
    if (rescuedPosition >= 0) {
      values[rescuedPosition] = rescuedData.rescued();
    }
    @Nullable Object[] row = new Object[wanted.length];
    for (int index = 0; index < wanted.length; index++) {
      row[index] = values[wanted[index]];
    }
    return new GenericInternalRow(row);
  }

  /** Unwrapped, since Spark tells a missing file by the exception's class. */
  private RuntimeException failed(Exception failure) {
    Exception worded =
        failure instanceof CharacterCodingException ? SavedText.wrongEncoding(file) : failure;
    // Checked, because ignoreCorruptFiles would swallow anything else along with the file's rows.
    return ExceptionUtils.asRuntimeException(
        FilePiece.isUnclear(worded) && scan.options().isOn("ignorecorruptfiles")
            ? new SparkException(worded.getMessage(), worded)
            : worded);
  }
}
