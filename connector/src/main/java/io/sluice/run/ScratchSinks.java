package io.sluice.run;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.sluice.PipelineSink;
import io.sluice.Sluice;
import io.sluice.sink.RejectedRows;
import io.sluice.spec.Format;
import io.sluice.spec.Json;
import io.sluice.spec.Names;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.NodeWrite;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.Trait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * A node's sinks, moved to a scratch folder. Each gets only the options that decide which rows it
 * holds, so that no path, server or class of the real one can come along.
 */
record ScratchSinks(SparkSession session, NodeSpec node, Path folder) {

  /** Table properties that name another table, or have Delta call a catalog. */
  private static final Pattern LEADS_OUTSIDE =
      Pattern.compile(
          "(?i)quarantine\\.|delta\\.(universalFormat|coordinatedCommits|feature\\.catalog)");

  Optional<String> checkpoint(NodeWrite write) {
    return write.checkpoint().map(real -> place(write.first(), "checkpoint"));
  }

  PipelineSink of(NodeWrite write) {
    List<Map<String, String>> sinks = write.sinks().stream().map(this::options).toList();
    sinks.get(0).put(SinkOptions.STAGING_PATH.key(), folder.toString());
    checkpoint(write).ifPresent(place -> streamTo(sinks.get(0), place));
    return Sluice.sink(session, NodeWrite.joined(sinks));
  }

  /** For the rows of a node that has no sink of its own for them. */
  PipelineSink ofNode(Optional<String> checkpoint) {
    Map<String, String> options = capturing(folder.resolve("node").toString());
    options.put(SinkOptions.STAGING_PATH.key(), folder.toString());
    options.put(SinkOptions.EXPECTATIONS.key(), Discard.rulesOf(node));
    checkpoint.ifPresentOrElse(
        place -> streamTo(options, place), () -> options.put(SinkOptions.REFRESH.key(), "full"));
    return Sluice.sink(session, options);
  }

  /** The columns that the sink would hold after a write of such rows. It stores nothing. */
  StructType check(NodeSink sink, StructType input) {
    Map<String, String> options = options(sink);
    options.put(SinkOptions.AS_STREAM.key(), String.valueOf(node.isStream()));
    options.putIfAbsent(SinkOptions.PIPELINE_NAME.key(), sink.spec().pipelineName().orElse(""));
    options.putIfAbsent(SinkOptions.NODE_NAME.key(), node.name());
    return Sluice.sink(session, options).check(input);
  }

  /**
   * What a sink holds, or else what {@link #ofNode} took. The columns are those that were written.
   */
  Dataset<Row> rows(Optional<NodeSink> sink, StructType input) {
    if (sink.isEmpty()) {
      return captured(folder.resolve("node").toString(), input);
    }
    String place = rowsOf(sink.get());
    if (sink.get().spec().isExternal()) {
      return captured(place, input);
    }
    return Files.exists(Path.of(place))
        ? stored(sink.get(), sink.get().spec().target(), place)
        : session.createDataFrame(List.<Row>of(), check(sink.get(), input));
  }

  /** Those that the write of this sink keeps, or else the node's quarantine sink. */
  Dataset<Row> rejects(Optional<NodeSink> tested, StructType input) {
    StructType columns = RejectedRows.columnsOf(input);
    List<NodeSink> candidates = new ArrayList<>();
    node.writes().stream()
        .filter(write -> tested.filter(write.sinks()::contains).isPresent())
        .forEach(write -> candidates.addAll(write.sinks()));
    node.sinks().stream().filter(sink -> sink.spec().isQuarantine()).forEach(candidates::add);
    for (NodeSink sink : candidates) {
      SinkSpec spec = sink.spec();
      String place = spec.isQuarantine() ? rowsOf(sink) : quarantineOf(sink);
      if (Files.exists(Path.of(place))) {
        return spec.isQuarantine() && spec.isExternal()
            ? captured(place, columns)
            : stored(
                sink, spec.isQuarantine() ? spec.target() : spec.quarantine().orElseThrow(), place);
      }
    }
    return session.createDataFrame(List.<Row>of(), columns);
  }

  private Dataset<Row> captured(String place, StructType columns) {
    return Files.exists(Path.of(place))
        ? session.read().schema(columns).parquet(Names.literalGlob(place))
        : session.createDataFrame(List.<Row>of(), columns);
  }

  private Dataset<Row> stored(NodeSink sink, TargetSpec target, String place) {
    return session
        .read()
        .format("pipeline")
        .options(ReadOptions.naming(sink.spec().sharing()))
        .option(ReadOptions.FORMAT.key(), formatOf(target))
        .load(place);
  }

  private Map<String, String> options(NodeSink sink) {
    SinkSpec spec = sink.spec();
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    sink.options()
        .forEach(
            (key, value) -> {
              boolean isOutputMode = spec.isStream() && SinkOptions.MODE.match(key).isPresent();
              if (isOutputMode
                  || Trait.FIXTURE.covers(key)
                  || (!spec.isExternal() && Trait.FIXTURE_TARGET.covers(key))) {
                options.put(key, value);
              }
            });
    if (spec.isExternal()) {
      options.putAll(capturing(rowsOf(sink)));
    } else {
      options.putAll(target(spec.target(), rowsOf(sink)));
      spec.replaceWhere()
          .ifPresent(condition -> options.put(SinkOptions.REPLACE_WHERE.key(), condition));
      spec.partitionOverwrite()
          .ifPresent(mode -> options.put(SinkOptions.PARTITION_OVERWRITE.key(), mode.name()));
      spec.overwriteSchema()
          .ifPresent(flag -> options.put(SinkOptions.OVERWRITE_SCHEMA.key(), flag.toString()));
    }
    spec.usedQuarantine()
        .ifPresent(
            table ->
                target(table, quarantineOf(sink))
                    .forEach(
                        (key, value) -> options.put(SinkOptions.QUARANTINE.keyFor(key), value)));
    return options;
  }

  private static Map<String, String> target(TargetSpec real, String place) {
    Map<String, String> options = new HashMap<>();
    options.put(SinkOptions.PATH.key(), place);
    options.put(SinkOptions.FORMAT.key(), formatOf(real));
    real.schemaDefinition()
        .ifPresent(schema -> options.put(SinkOptions.SCHEMA_DEFINITION.key(), schema));
    real.mergeSchema()
        .ifPresent(flag -> options.put(SinkOptions.MERGE_SCHEMA.key(), flag.toString()));
    real.properties().entrySet().stream()
        .filter(property -> !LEADS_OUTSIDE.matcher(property.getKey()).lookingAt())
        .forEach(
            property ->
                options.put(SinkOptions.PROPERTY.keyFor(property.getKey()), property.getValue()));
    List<String> partitions = real.layout().partitionBy();
    if (!partitions.isEmpty()) {
      ArrayNode calls = Json.array();
      partitions.forEach(calls.addObject().put("name", "partitionBy").putArray("args")::add);
      options.put(SinkOptions.WRITER_METHODS.key(), calls.toString());
    }
    return options;
  }

  /** Parquet stands for all plain files: it keeps the types, and needs no connector. */
  private static String formatOf(TargetSpec real) {
    return (real.format() == Format.DELTA ? Format.DELTA : Format.PARQUET).label();
  }

  private static Map<String, String> capturing(String place) {
    return new HashMap<>(
        Map.of(
            SinkOptions.CUSTOM_WRITER.key(),
            Capture.class.getName(),
            SinkOptions.CUSTOM_WRITER_ARGUMENT.keyFor(Capture.FOLDER),
            place));
  }

  private static void streamTo(Map<String, String> options, String checkpoint) {
    options.put(SinkOptions.CHECKPOINT_PATH.key(), checkpoint);
    options.put(SinkOptions.AS_STREAM.key(), "true");
  }

  /** The default place, which rules among the table's properties use too. */
  String quarantineOf(NodeSink sink) {
    return rowsOf(sink) + SinkSpec.QUARANTINE_SUFFIX;
  }

  String rowsOf(NodeSink sink) {
    return place(sink, "rows");
  }

  private String place(NodeSink sink, String purpose) {
    return folder.resolve(purpose + "-" + node.sinks().indexOf(sink)).toString();
  }
}
