package io.sluice.format.delta.table;

import io.sluice.catalyst.RowProgram;
import io.sluice.datafile.DataFormat;
import io.sluice.datafile.EncryptedFiles;
import io.sluice.datafile.FilePlan;
import io.sluice.datafile.NewFile;
import io.sluice.datafile.ReportedFiles;
import io.sluice.datafile.StatisticsPlan;
import io.sluice.datafile.StatisticsPlan.Indexed;
import io.sluice.spec.ParquetEncryption;
import io.sluice.storage.TargetLocation;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Parquet files in a hidden folder of a table, which are no part of the table. */
public final class SideFiles extends ReportedFiles {
  private static final Logger LOG = LoggerFactory.getLogger(SideFiles.class);
  private static final int STRING_PREFIX = 64;

  private final DeltaTarget target;
  private final Path folder;
  private final FilePlan plan;

  /**
   * The folder is theirs alone.
   *
   * @param indexed how many of the first columns get statistics
   * @param shape makes their rows from those that tasks pass; null if those fit
   */
  public SideFiles(
      DeltaTarget target, Path folder, StructType schema, int indexed, @Nullable RowProgram shape) {
    this.target = target;
    this.folder = folder;
    StructField[] fields = schema.fields();
    Map<String, String> options = target.spec().fileOptions();
    Configuration configuration = target.log().configuration();
    // Statistics are stored in the clear.
    boolean isEncrypted = ParquetEncryption.columns(options, configuration::get).isPresent();
    List<Indexed> columns =
        IntStream.range(0, isEncrypted ? 0 : indexed)
            .mapToObj(at -> new Indexed(at, fields[at].name(), fields[at].dataType(), List.of()))
            .toList();
    TargetLocation place = target.place();
    DataFormat format =
        place.get(
            () ->
                DataFormat.ofTable(
                    target.session(),
                    configuration,
                    schema,
                    ParquetEncryption.forAllColumns(options, configuration::get)));
    this.plan =
        new FilePlan(
            target.refusals(),
            folder.toUri(),
            UUID.randomUUID().toString(),
            shape,
            schema,
            List.of(),
            List.of(),
            List.of(),
            format,
            new StatisticsPlan(columns, STRING_PREFIX),
            0,
            false);
  }

  public static Dataset<Row> read(DeltaTarget target, StructType schema, List<Path> files) {
    new EncryptedFiles(target.spec().fileOptions(), target.log().configuration(), target.refusals())
        .checkCopyStaysEncrypted(files);
    return DataFormat.readParquet(target.session(), schema, files, target.spec().readOptions());
  }

  public Dataset<Row> read() {
    return read(target, plan.schema(), files().stream().map(file -> file.under(folder)).toList());
  }

  public Path folder() {
    return folder;
  }

  public long rows() {
    return files().stream().mapToLong(NewFile::rows).sum();
  }

  @Override
  public FilePlan plan() {
    return plan;
  }

  @Override
  public void discard() {
    try {
      target.place().storage().delete(folder);
    } catch (IOException failure) {
      LOG.warn("Staged rows stay in {}", target.spec(), failure);
    }
  }
}
