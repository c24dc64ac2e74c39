package io.sluice.write.contract;

import static io.sluice.testing.TestSpark.session;

import io.sluice.testing.RecordingWriter;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.DataFrameReader;

/** The kinds of target, each with its options and the way that a reader without Sluice sees it. */
enum Kind {
  DELTA,
  SHARED_DELTA,
  PARQUET,
  CSV,
  JSON,
  JSONL,
  ORC,
  AVRO,
  TEXT,
  VIEW,
  CUSTOM;

  boolean isFiles() {
    return compareTo(PARQUET) >= 0 && compareTo(TEXT) <= 0;
  }

  String format() {
    return name().toLowerCase(Locale.ROOT);
  }

  Map<String, String> options(Path folder) {
    return switch (this) {
      case DELTA -> Map.of("path", "remote:" + folder);
      case SHARED_DELTA -> Map.of("path", "remote:" + folder, "shared.writer_id", "east");
      case VIEW -> Map.of("pipeline_view_name", viewName(folder));
      case CUSTOM ->
          Map.of(
              "custom_writer",
              RecordingWriter.class.getName(),
              "custom_writer.args.key",
              folder.toString(),
              "staging_path",
              "remote:" + folder.getParent(),
              "quarantine.path",
              "remote:" + folder + "_quarantine");
      default -> Map.of("path", "remote:" + folder, "format", format());
    };
  }

  /** The one column, sorted. For a custom writer, what it would hold if it did as it is told. */
  List<String> values(Path folder) {
    if (this == CUSTOM) {
      List<String> held = new ArrayList<>();
      for (RecordingWriter.Call call : RecordingWriter.calls(folder)) {
        if (call.context().replacesEverything()) {
          held.clear();
        }
        held.addAll(call.rows());
      }
      return held.stream().sorted().toList();
    }
    if (this == VIEW) {
      return TestTable.text(session().table("pipeline.live." + viewName(folder)));
    }
    String source =
        switch (this) {
          case SHARED_DELTA -> "delta";
          case JSONL -> "json";
          default -> format();
        };
    DataFrameReader reader = session().read().format(source).option("header", true);
    return TestTable.text(
        (isFiles() ? reader.schema("value STRING") : reader)
            .load("remote:" + folder)
            .select("value"));
  }

  static String viewName(Path folder) {
    return "v" + Integer.toHexString(folder.hashCode());
  }
}
