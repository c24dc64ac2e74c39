package io.sluice.run;

import io.sluice.bridge.FileSchemas;
import io.sluice.sink.RejectedRows;
import io.sluice.spec.BuiltInStep;
import io.sluice.spec.FileOptions;
import io.sluice.spec.FileSource;
import io.sluice.spec.FunctionStep;
import io.sluice.spec.InlineData;
import io.sluice.spec.KafkaSource;
import io.sluice.spec.NamedSource;
import io.sluice.spec.NodeSink;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SourceSpec;
import io.sluice.spec.TargetSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Works out the columns that an input has in a real run, from the schemas that the definition
 * declares. It reads nothing: the nodes above are resolved on frames without rows.
 */
final class KnownColumns {
  private static final String KAFKA =
      "key BINARY, value BINARY, topic STRING, partition INT, offset BIGINT, timestamp TIMESTAMP,"
          + " timestampType INT";
  private static final String HEADERS = ", headers ARRAY<STRUCT<key: STRING, value: BINARY>>";

  private final Map<String, Optional<StructType>> ofNodes = new HashMap<>();
  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final Path scratch;

  KnownColumns(SparkSession session, PipelineSpec pipeline, Path scratch) {
    this.session = session;
    this.pipeline = pipeline;
    this.scratch = scratch;
  }

  /** Empty if they depend on data or on a server. */
  Optional<StructType> of(SourceSpec.Origin origin) {
    try {
      return find(origin);
    } catch (
        Exception unresolved) { // The mistakes of a node above are for its own fixtures to show.
      return Optional.empty();
    }
  }

  /** What a file source makes of the columns that its files have. */
  static StructType ofFiles(FileSource files, StructType saved) {
    FileOptions options = new FileOptions(files.format(), files.options());
    return FileSources.withRescued(SchemaHints.apply(saved, options), options);
  }

  private Optional<StructType> find(SourceSpec.Origin origin) {
    if (origin instanceof FileSource files) {
      return files
          .schema()
          .map(FileSources::parseSchema)
          .or(() -> FileSources.fixedSchema(new FileOptions(files.format(), files.options())))
          .map(declared -> ofFiles(files, declared));
    }
    if (origin instanceof InlineData data) {
      return Optional.of(FileSources.parseSchema(data.schema()));
    }
    if (origin instanceof NamedSource named) {
      return named.schema().map(FileSources::parseSchema);
    }
    if (origin instanceof KafkaSource topics) {
      return Optional.of(
          StructType.fromDDL(
              KAFKA
                  + (Boolean.parseBoolean(topics.options().get("includeheaders")) ? HEADERS : "")));
    }
    if (origin instanceof SourceSpec.Table table) {
      return table.name().isEmpty()
          ? stored(table.path(), rows -> rows.of(table, false))
          : Optional.empty();
    }
    if (!(origin instanceof SourceSpec.NodeOutput output)) {
      return Optional.empty();
    }
    NodeSpec node = pipeline.node(output.node());
    return node.primarySink()
        .map(
            sink ->
                stored(sink.spec().target().path(), rows -> rows.of(sink, output.options(), false)))
        .orElseGet(() -> computed(node));
  }

  /** With what the read adds, such as a change feed's columns. */
  private Optional<StructType> stored(String path, Function<StoredRows, Dataset<Row>> read) {
    List<Optional<StructType>> written = new ArrayList<>();
    for (NodeSpec node : pipeline.nodes()) {
      for (NodeSink sink : node.sinks()) {
        sink.targets().stream()
            .filter(target -> target.path().equals(path))
            .forEach(target -> written.add(writtenTo(target, sink, node)));
      }
    }
    if (written.isEmpty() || written.stream().anyMatch(Optional::isEmpty)) {
      return Optional.empty();
    }
    StructType all =
        written.stream().map(Optional::orElseThrow).reduce(KnownColumns::union).orElseThrow();
    return Optional.of(
        Intervals.restored(read.apply(new StoredRows(session, pipeline, Map.of(path, all))))
            .schema());
  }

  private Optional<StructType> writtenTo(TargetSpec target, NodeSink sink, NodeSpec node) {
    if (sink.spec().isQuarantine() || !target.equals(sink.spec().target())) {
      return computed(node).map(RejectedRows::columnsOf);
    }
    return computed(node)
        .map(
            input ->
                sink.spec().merge().isEmpty() && target.schemaDefinition().isEmpty()
                    ? input
                    : new ScratchSinks(session, node, scratch.resolve("unwritten"))
                        .check(
                            sink,
                            Intervals.stored(
                                    node,
                                    session.createDataFrame(List.<Row>of(), input),
                                    notice -> {})
                                .schema()))
        .or(() -> target.schemaDefinition().map(FileSources::parseSchema));
  }

  private Optional<StructType> computed(NodeSpec node) {
    Optional<StructType> known = ofNodes.getOrDefault(node.name(), Optional.empty());
    // A function may read anything. The entry also ends the search at a node that reads itself.
    if (ofNodes.containsKey(node.name())
        || node.steps().stream()
            .anyMatch(step -> step instanceof FunctionStep || step instanceof BuiltInStep)) {
      return known;
    }
    ofNodes.put(node.name(), known);
    try {
      SparkSession own = SealedFrames.open(session, pipeline, node);
      known =
          Optional.of(
              new SealedFrames(own, pipeline, notice -> {})
                  .compute(
                      node,
                      NodeFrames.Request.of(Optional.empty(), false),
                      (origin, context) -> empty(own, origin))
                  .schema());
    } catch (NodeFailure | FixtureMistake unresolved) {
      return known;
    }
    ofNodes.put(node.name(), known);
    return known;
  }

  private Dataset<Row> empty(SparkSession own, SourceSpec.Origin origin) {
    StructType columns = of(origin).orElseThrow();
    return origin instanceof FileSource files
        ? GivenRows.named(files, own.read().schema(columns).parquet())
        : own.createDataFrame(List.<Row>of(), columns);
  }

  private static StructType union(StructType first, StructType second) {
    return new StructType(
        Stream.concat(
                Stream.of(first.fields()),
                Stream.of(FileSchemas.without(second, List.of(first.fieldNames())).fields()))
            .toArray(StructField[]::new));
  }
}
