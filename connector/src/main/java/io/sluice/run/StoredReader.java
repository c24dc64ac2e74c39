package io.sluice.run;

import io.sluice.spec.SourceSpec;
import java.util.Optional;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** Reads a source of files, or a Delta table. */
final class StoredReader {
  private StoredReader() {}

  static Dataset<Row> read(SparkSession session, SourceSpec.Stored source) {
    Optional<StructType> schema = source.schema().map(StoredReader::parseSchema);
    if (source.format().equals("csv") && Boolean.parseBoolean(source.options().get("header"))) {
      return new CsvReader(session, source).read(schema);
    }
    DataFrameReader reader = session.read().format(source.format()).options(source.options());
    return schema.map(reader::schema).orElse(reader).load(source.path());
  }

  private static StructType parseSchema(String text) {
    return text.stripLeading().startsWith("{")
        ? (StructType) DataType.fromJson(text)
        : StructType.fromDDL(text);
  }
}
