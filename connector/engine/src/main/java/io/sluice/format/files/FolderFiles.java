package io.sluice.format.files;

import io.sluice.catalyst.Columns;
import io.sluice.datafile.DataFormat;
import io.sluice.datafile.FilePlan;
import io.sluice.datafile.NewFile;
import io.sluice.datafile.ReportedFiles;
import io.sluice.datafile.StatisticsPlan;
import io.sluice.datafile.TaskFiles;
import io.sluice.error.ErrorCode;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.schema.RowCheck;
import io.sluice.schema.RowShape;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.Storage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data files of one write to a folder of plain files, staged where no reader looks. */
public final class FolderFiles extends ReportedFiles {
  private static final Logger LOG = LoggerFactory.getLogger(FolderFiles.class);

  private final FolderTarget target;
  private final FolderDefinition definition;
  private final boolean folderExisted;
  private final FilePlan plan;

  private boolean recorded;
  private int emptyFiles;

  FolderFiles(
      SparkSession session,
      FolderTarget target,
      TargetSpec spec,
      FolderDefinition definition,
      TargetInput input,
      String id)
      throws IOException {
    this.target = target;
    this.definition = definition;
    Storage storage = target.place().storage();
    this.folderExisted = storage.exists(storage.root());
    TableDefinition table = definition.asTable();
    List<String> partitionBy = definition.partitionBy();
    RowShape shape = RowShape.ofFiles(session, input, table, spec.assignment());
    StructType row = shape.schema();
    StructType stored = Columns.filter(row, field -> !partitionBy.contains(field.name()));
    List<RowCheck> checks =
        new ArrayList<>(RowCheck.constraints(session, spec.refusals(), table, row, input));
    DataFormat format = DataFormat.checked(session, storage.configuration(), spec, stored);
    if (spec.format() == Format.TEXT) {
      checks.add(oneLine(row.fieldIndex(stored.fieldNames()[0]), spec));
    }

    this.plan =
        new FilePlan(
            spec.refusals(),
            target.staging(id).toUri(),
            id,
            shape.compile(session, spec.refusals(), input),
            row,
            checks,
            partitionBy.stream().map(row::fieldIndex).toList(),
            partitionBy,
            format,
            StatisticsPlan.ROW_COUNT_ONLY,
            FilePlan.rowLimit(session, spec),
            true);
  }

  public FolderDefinition definition() {
    return definition;
  }

  /** The staged rows. There must be at least one file. */
  public Dataset<Row> read() {
    return FolderReader.readFiles(
        target, definition, new Path(plan.root()), files().stream().map(NewFile::path).toList());
  }

  @Override
  public FilePlan plan() {
    return plan;
  }

  @Override
  public void discard() {
    if (recorded) {
      return;
    }
    try {
      target.place().storage().delete(new Path(plan.root()));
      target.removeIfUnused(!folderExisted);
    } catch (IOException | RuntimeException failure) {
      LOG.warn(
          "Uncommitted files stay in {}/{}",
          plan.refusals().target(),
          FolderJournal.FOLDER,
          failure);
    }
  }

  /**
   * From the moment that a journal entry may name the files, they belong to whoever finishes it.
   */
  void setRecorded(boolean mayBeRecorded) {
    recorded = mayBeRecorded;
  }

  /**
   * The files to move into place. A folder that would be left with none gets one without rows, so
   * that readers find its columns.
   */
  List<String> toAdd(boolean intoEmptyFolder) throws IOException {
    if (files().isEmpty() && intoEmptyFolder && definition.partitionBy().isEmpty()) {
      return List.of(new TaskFiles(plan, 0, "empty" + emptyFiles++).emptyFile().path());
    }
    FileSystem storage = target.place().storage().files();
    for (NewFile file : files()) {
      if (!storage.exists(file.under(new Path(plan.root())))) {
        throw plan.refusal(
            ErrorCode.TARGET_CHANGED,
            "the folder was cleared while the write ran, and its staged files with it",
            "Write again.");
      }
    }
    return files().stream().map(NewFile::path).toList();
  }

  /** Text has no quoting, so such a value would be read as several rows. */
  private static RowCheck oneLine(int ordinal, TargetSpec spec) {
    UTF8String[] breaks =
        Optional.ofNullable(spec.fileOptions().get("lineSep"))
            .map(Stream::of)
            .orElseGet(() -> Stream.of("\n", "\r"))
            .map(UTF8String::fromString)
            .toArray(UTF8String[]::new);
    return new RowCheck(
        partition ->
            row ->
                row.isNullAt(ordinal)
                    || Arrays.stream(breaks).noneMatch(row.getUTF8String(ordinal)::contains),
        ErrorCode.VALUE_INVALID,
        "a value holds a line break, and would be read as several rows",
        "Remove it, set another lineSep, or use json.");
  }
}
