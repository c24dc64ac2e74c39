package io.sluice.run;

import static org.apache.spark.sql.functions.col;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Checks files of whole JSON documents, of which Spark reads the first value and no more. */
final class JsonDocuments {
  private static final JsonFactory LENIENT = lenient();

  private JsonDocuments() {}

  static void requireOneValueEach(SourceFiles files) {
    if (files.paths().isEmpty()) {
      return;
    }
    Map<String, String> options = files.source().options();
    String encoding = options.getOrDefault("encoding", options.get("charset"));
    FilterFunction<Row> continues = file -> continues((byte[]) file.get(1), encoding);
    List<Row> found =
        files
            .text(true)
            .select(col("_metadata.file_name"), col("value").cast("binary"))
            .filter(continues)
            .select("file_name")
            .takeAsList(1);
    if (!found.isEmpty()) {
      throw new PipelineException(
          ErrorCode.SOURCE_FAILED,
          "The file '%s' goes on after its first JSON value.".formatted(found.get(0).getString(0)),
          "Use 'format: jsonl' for one value a line, or put the values in one array.");
    }
  }

  private static boolean continues(byte[] file, @Nullable String encoding) {
    boolean pastFirst = false;
    try (JsonParser parser =
        encoding == null
            ? LENIENT.createParser(file)
            : LENIENT.createParser(new String(file, encoding))) {
      parser.nextToken();
      parser.skipChildren();
      pastFirst = true;
      return parser.nextToken() != null;
    } catch (IOException malformed) {
      return pastFirst; // A malformed first value is left to the reader's mode.
    }
  }

  /** Accepts whatever the reader's options could allow. */
  private static JsonFactory lenient() {
    JsonFactoryBuilder builder = new JsonFactoryBuilder();
    for (JsonReadFeature feature : JsonReadFeature.values()) {
      builder.enable(feature);
    }
    return builder.build();
  }
}
