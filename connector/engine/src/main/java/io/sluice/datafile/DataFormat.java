package io.sluice.datafile;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.interop.Scala;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/** Spark's own encoding of a file format, set up on the driver and opened in tasks. */
public final class DataFormat implements Serializable {

  private final StructType schema;
  private final OutputWriterFactory factory;
  private final boolean isColumnar;
  // A plain map: Hadoop's own serialization compresses each of its thousand entries separately.
  private final HashMap<String, String> settings = new HashMap<>();

  private DataFormat(
      SparkSession session,
      Configuration storage,
      FileFormat format,
      StructType schema,
      Map<String, String> options)
      throws IOException {
    this.schema = schema;
    Job job = Job.getInstance(storage);
    Configuration configuration = job.getConfiguration();
    options.forEach(configuration::set);
    Map<String, String> formatOptions = new HashMap<>(options);
    // Shredded variants need a table feature that readers may lack.
    formatOptions.put("spark.sql.variant.inferShreddingSchema", "false");
    factory = format.prepareWrite(session, job, Scala.map(formatOptions), schema);
    // Without ids, a table that maps columns by id would read every value as NULL.
    configuration.set("spark.sql.parquet.fieldId.write.enabled", "true");
    configuration.forEach(entry -> settings.put(entry.getKey(), entry.getValue()));
    isColumnar = format instanceof ParquetFileFormat && ColumnarParquet.honours(settings);
  }

  /** The schema has the names, and under column mapping the ids, that the files must carry. */
  public static DataFormat ofTable(
      SparkSession session, Configuration storage, StructType schema, Map<String, String> options)
      throws IOException {
    return new DataFormat(session, storage, new ParquetFileFormat(), schema, options);
  }

  /** For plain files: refuses the columns and options that the target's format cannot take. */
  public static DataFormat checked(
      SparkSession session, Configuration storage, TargetSpec target, StructType schema) {
    FileFormat format = lookUp(session, target);
    String label = target.format().label();
    for (StructField column : schema.fields()) {
      if (!format.supportDataType(column.dataType())
          || !format.supportFieldName(column.name())
          || (target.format() == Format.CSV && column.dataType() instanceof VariantType)) {
        throw target.refusal(
            ErrorCode.SCHEMA_INVALID,
            "format '%s' cannot store column %s of type %s"
                .formatted(label, column.name(), column.dataType().sql()),
            "Cast, rename or drop the column; to_json makes text of a nested one.");
      }
    }
    if (schema.isEmpty() || (target.format() == Format.TEXT && schema.size() > 1)) {
      throw target.refusal(
          ErrorCode.SCHEMA_INVALID,
          "format '%s' cannot store %d columns".formatted(label, schema.size()),
          "Select at least one, and for text exactly one, apart from the partition columns.");
    }
    Map<String, String> options = new HashMap<>(target.fileOptions());
    if (target.format() == Format.CSV && schema.size() == 1) {
      // Spark would leave out the empty line that a lone NULL makes.
      options.putIfAbsent("nullValue", options.getOrDefault("quote", "\"").repeat(2));
    }
    try {
      return new DataFormat(session, storage, format, schema, options);
    } catch (Exception refused) { // Scala does not declare AnalysisException.
      throw target.refusal(
          ErrorCode.OPTION_INVALID,
          "the %s writer refuses the write: %s".formatted(label, Refusals.reason(refused)),
          "Check the format's options.",
          refused);
    }
  }

  public static FileFormat lookUp(SparkSession session, String name)
      throws ReflectiveOperationException {
    Class<?> type =
        DataSource.lookupDataSource(name, Sessions.classic(session).sessionState().conf());
    Object source = type.getConstructor().newInstance();
    return source instanceof FileDataSourceV2 newer
        ? newer.fallbackFileFormat().getConstructor().newInstance()
        : (FileFormat) source;
  }

  private static FileFormat lookUp(SparkSession session, TargetSpec target) {
    try {
      return lookUp(session, target.format().source());
    } catch (Exception missing) {
      throw target.refusal(
          ErrorCode.UNSUPPORTED,
          "Spark has no writer for format '%s' on its class path"
              .formatted(target.format().label()),
          "Add --packages org.apache.spark:spark-%s_2.13:%s."
              .formatted(target.format().source(), session.version()),
          missing);
    }
  }

  /** Reads exactly these files, whatever characters their paths hold. */
  public static Dataset<Row> readParquet(
      SparkSession session,
      StructType schema,
      List<Path> files,
      Map<String, String> storageOptions) {
    if (files.isEmpty()) {
      return session.createDataFrame(List.<Row>of(), schema);
    }
    return session
        .read()
        .schema(schema)
        .options(storageOptions)
        .option(DataSource.GLOB_PATHS_KEY(), false)
        .option("ignoreMissingFiles", false)
        .option("ignoreCorruptFiles", false)
        .parquet(files.stream().map(Path::toString).toArray(String[]::new));
  }

  public Opener openInTask() {
    return new Opener();
  }

  /** Creates one task's files. */
  public final class Opener {
    private final TaskAttemptContext context;
    private final Optional<ColumnarParquet.Shared> columnar;

    private Opener() {
      Configuration configuration = new Configuration(false);
      settings.forEach(configuration::set);
      context = new TaskAttemptContextImpl(configuration, new TaskAttemptID());
      columnar =
          isColumnar ? Optional.of(new ColumnarParquet.Shared(context, schema)) : Optional.empty();
    }

    public Configuration configuration() {
      return context.getConfiguration();
    }

    public String extension() {
      return factory.getFileExtension(context);
    }

    /** Fails if the file exists. */
    public Output create(Path file) throws IOException {
      return columnar.isPresent()
          ? new ColumnarParquet(columnar.get(), file)
          : new SparkOutput(factory.newInstance(file.toString(), schema, context));
    }
  }

  /** One open file. */
  public interface Output extends Closeable {
    void write(InternalRow row) throws IOException;
  }

  private record SparkOutput(OutputWriter writer) implements Output {
    @Override
    public void write(InternalRow row) {
      writer.write(row);
    }

    @Override
    public void close() {
      writer.close();
    }
  }
}
