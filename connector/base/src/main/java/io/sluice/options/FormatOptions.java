package io.sluice.options;

import io.sluice.interop.Scala;
import io.sluice.spec.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.avro.AvroOptions$;
import org.apache.spark.sql.catalyst.DataSourceOptions;
import org.apache.spark.sql.catalyst.csv.CSVOptions$;
import org.apache.spark.sql.catalyst.json.JSONOptions$;
import org.apache.spark.sql.execution.datasources.FileIndexOptions$;
import org.apache.spark.sql.execution.datasources.orc.OrcOptions$;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions$;
import org.apache.spark.sql.execution.datasources.text.TextOptions$;

/** The keys that Spark's file readers take, from Spark's own declarations where it has them. */
public final class FormatOptions {
  /** Those of a file stream, whatever its format. */
  public static final List<String> STREAM_KEYS =
      List.of(
          "maxFilesPerTrigger",
          "maxBytesPerTrigger",
          "latestFirst",
          "fileNameOnly",
          "maxFileAge",
          "maxCachedFiles",
          "discardCachedInputRatio",
          "cleanSource",
          "sourceArchiveDir");

  private static final Set<String> WRITE_ONLY =
      Set.of(
          "compression",
          "codec",
          "extension",
          "quoteAll",
          "escapeQuotes",
          "ignoreNullFields",
          "pretty",
          "writeNonAsciiCharacterAsCodePoint",
          "recordName",
          "recordNamespace");

  private FormatOptions() {}

  public static List<String> readKeys(Format format) {
    DataSourceOptions own =
        switch (format) {
          case PARQUET -> ParquetOptions$.MODULE$;
          case CSV -> CSVOptions$.MODULE$;
          case JSON, JSONL -> JSONOptions$.MODULE$;
          case ORC -> OrcOptions$.MODULE$;
          case AVRO -> AvroOptions$.MODULE$;
          case TEXT -> TextOptions$.MODULE$;
          case DELTA, KAFKA -> throw new IllegalArgumentException(format + " is not plain files");
        };
    // Every format takes these, but not every format declares them.
    List<String> keys =
        new ArrayList<>(
            List.of("ignoreCorruptFiles", "pathGlobFilter", "modifiedBefore", "modifiedAfter"));
    keys.addAll(Scala.list(own.getAllOptions().toList()));
    keys.addAll(Scala.list(FileIndexOptions$.MODULE$.getAllOptions().toList()));
    keys.removeIf(
        key ->
            WRITE_ONLY.contains(key) || key.endsWith(".compression") || key.equals("orc.compress"));
    Set<String> distinct = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    distinct.addAll(keys);
    return List.copyOf(distinct);
  }
}
