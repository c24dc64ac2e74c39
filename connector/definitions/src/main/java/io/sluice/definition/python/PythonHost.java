package io.sluice.definition.python;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** What Python asks during one call. A read is the JSON that {@code reads.py} makes. */
public interface PythonHost {
  @Nullable String variable(String key);

  String secret(String scope, String key);

  /** After its mount, and from the pipeline's folder. */
  String located(String path);

  /** Where the warehouse keeps a table of that name, or would. */
  String folderOf(List<String> table);

  boolean isQuery(String sql);

  /** JSON that says whether a read's SQL {@code streams}, {@code aggregates} or has a watermark. */
  String shapeOf(String read);

  Dataset<Row> source(String read);

  Interpreter.Query query(String read, Map<String, Dataset<Row>> views);
}
