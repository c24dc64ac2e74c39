package io.sluice.run;

import io.sluice.spec.FileSource;
import java.util.Optional;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** Reads a source of plain files. */
final class FileSources {
  private FileSources() {}

  /** Whether a stream stopped only to be read anew, with the columns that it has found. */
  static boolean needsRestart(Throwable failure) {
    return false;
  }

  static Dataset<Row> read(FileSource source, SourceContext context) {
    SparkSession session = context.session();
    Optional<StructType> schema = source.schema().map(FileSources::parseSchema);
    SourceFiles files = SourceFiles.list(session, source);
    if (source.format().equals("csv")) {
      return new CsvReader(files).read(schema);
    }
    if (isWholeFileJson(source)) {
      JsonDocuments.requireOneValueEach(files);
    }
    if (schema.isEmpty() && isWholeFileJson(source) && source.path().contains("\\")) {
      schema = Optional.of(inferJsonSchema(session, source));
    }
    DataFrameReader reader = session.read().format(source.format()).options(source.options());
    return schema.map(reader::schema).orElse(reader).load(source.path());
  }

  private static boolean isWholeFileJson(FileSource source) {
    return source.format().equals("json")
        && Boolean.parseBoolean(source.options().get("multiline"));
  }

  /** Spark's own inference globs each file's name a second time, and so misses one with a '['. */
  private static StructType inferJsonSchema(SparkSession session, FileSource source) {
    Dataset<String> documents =
        session.read().options(source.options()).option("wholetext", true).textFile(source.path());
    return session.read().options(source.options()).json(documents).schema();
  }

  private static StructType parseSchema(String text) {
    return text.stripLeading().startsWith("{")
        ? (StructType) DataType.fromJson(text)
        : StructType.fromDDL(text);
  }
}
