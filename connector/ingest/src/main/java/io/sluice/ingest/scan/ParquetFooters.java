package io.sluice.ingest.scan;

import io.sluice.catalyst.Sessions;
import io.sluice.ingest.schema.FileSchemas;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/**
 * Tells whether Spark's own scan may read Parquet files with a declared schema. It goes by how a
 * number is stored, so it reads the decimal 1.25 as the INT 125, and 300 as the TINYINT 44.
 */
public record ParquetFooters(StructType declared) {

  public boolean fit(SparkSession session, FileOptions options, List<FileStatus> files) {
    Configuration configuration = Sessions.hadoopConfiguration(session, options.values());
    if (files.size() <= FileSurvey.MOST_FILES_ON_DRIVER) {
      return files.stream().allMatch(file -> fits(file.getPath(), configuration));
    }
    JavaSparkContext spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    Broadcast<SerializableConfiguration> shared =
        spark.broadcast(new SerializableConfiguration(configuration));
    StructType sent = declared;
    return spark
            .parallelize(files.stream().map(file -> file.getPath().toUri().toString()).toList())
            .filter(
                file ->
                    !new ParquetFooters(sent)
                        .fits(new Path(URI.create(file)), shared.value().value()))
            .count()
        == 0;
  }

  private boolean fits(Path file, Configuration configuration) {
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromPath(file, configuration),
            HadoopReadOptions.builder(configuration, file)
                .withMetadataFilter(ParquetMetadataConverter.SKIP_ROW_GROUPS)
                .build())) {
      ParquetToSparkSchemaConverter converter = new ParquetToSparkSchemaConverter(SQLConf.get());
      return reader.getFileMetaData().getSchema().getFields().stream()
          .allMatch(column -> fits(column, converter));
    } catch (IOException | RuntimeException unreadable) {
      return true; // The scan reports the file, or passes over it as the options say.
    }
  }

  private boolean fits(Type column, ParquetToSparkSchemaConverter converter) {
    try {
      return !FileSchemas.clash(
          declared, converter.convert(new MessageType("file", column)), ParquetFooters::mayChange);
    } catch (Exception unknownType) {
      return true; // Such as nanoseconds, which only Spark's scan reads, as a declared BIGINT.
    }
  }

  private static boolean mayChange(DataType wanted, DataType stored) {
    if (stored instanceof DatetimeType) {
      return wanted instanceof NumericType || wanted instanceof DateType;
    }
    return stored instanceof NumericType
        && wanted instanceof NumericType
        && !Cast.canUpCast(stored, wanted);
  }
}
