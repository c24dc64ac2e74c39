package io.sluice.run.state;

import io.sluice.catalyst.Plans;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.name.TableName;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.NodeView;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SourceSpec;
import io.sluice.schema.UntypedFields;
import io.sluice.spec.Format;
import io.sluice.spec.Option;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.Sharing;
import io.sluice.spec.TargetSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Reads the tables and folders of a pipeline through the connector.
 *
 * @param planned what a plan expects a table to hold, by its path
 */
public record StoredRows(
    SparkSession session, PipelineSpec pipeline, Map<String, StructType> planned) {
  /** Of a shared table, the sink's own rows without the writer column. */
  public Dataset<Row> of(NodeSink sink, Map<String, String> given, boolean asStream) {
    TargetSpec target = sink.spec().target();
    Map<String, String> options = optionsFor(target, sink.spec().sharing());
    options.putAll(given);
    return load(target.path(), target.format(), options, asStream, Optional.empty());
  }

  /** The options that read one writer's rows of a target, or all if it is not shared. */
  public static Map<String, String> optionsFor(TargetSpec target, Sharing sharing) {
    Map<String, String> options = new HashMap<>(target.storageOptions());
    options.putAll(ReadOptions.naming(sharing));
    options.put(ReadOptions.FORMAT.key(), target.format().label());
    return options;
  }

  /** The sink's rows as a batch, or nothing if the sink has not been written. */
  public Optional<Dataset<Row>> ifPresent(NodeSink sink) {
    return ifPresent(() -> of(sink, Map.of(), false));
  }

  public boolean hasRows(NodeSink sink) {
    return ifPresent(sink).filter(rows -> !rows.isEmpty()).isPresent();
  }

  public static Optional<Dataset<Row>> ifPresent(Supplier<Dataset<Row>> read) {
    try {
      return Optional.of(read.get());
    } catch (PipelineException failure) {
      if (failure.code() == ErrorCode.TARGET_MISSING) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  /** A name that the warehouse lacks is looked up in the session's catalogs. */
  public Dataset<Row> of(SourceSpec.Table table, boolean asStream) {
    Optional<String> elsewhere = isInWarehouse(table) ? Optional.empty() : catalogName(table);
    if (elsewhere.isPresent()) {
      return asStream
          ? session.readStream().options(table.options()).table(elsewhere.get())
          : session.read().options(table.options()).table(elsewhere.get());
    }
    return load(
        table.path(), table.format(), table.options(), asStream, writerColumnAt(table.path()));
  }

  /** False for a name that the pipeline does not write, and whose folder holds no table. */
  public boolean isInWarehouse(SourceSpec.Table table) {
    return table.name().isEmpty()
        || Files.exists(Path.of(table.path(), table.format() == Format.DELTA ? "_delta_log" : ""));
  }

  /** The name under which a catalog knows a table or view that has no log in the warehouse. */
  public Optional<String> catalogName(SourceSpec.Table table) {
    return Stream.concat(
            NodeSessions.nameInCatalog(pipeline, table.path()).stream(),
            Stream.of(TableName.of(table.name()).toString()))
        .filter(this::exists)
        .findFirst();
  }

  /** False for a table's name that neither the warehouse nor a catalog has. */
  public boolean isKnown(SourceSpec.Origin origin) {
    return !(origin instanceof SourceSpec.Table table)
        || isInWarehouse(table)
        || catalogName(table).isPresent();
  }

  private boolean exists(String name) {
    try {
      session.table(name);
      return true;
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      if (failure instanceof AnalysisException) {
        return false;
      }
      throw failure;
    }
  }

  private Dataset<Row> load(
      String path,
      Format format,
      Map<String, String> given,
      boolean asStream,
      Optional<String> writerColumn) {
    StructType expected = planned.get(path);
    if (expected != null) {
      LogicalPlan rows =
          Plans.of(standIn(UntypedFields.shown(session, expected), given, writerColumn));
      return Plans.frame(session, Plans.with(rows, Map.of("isStreaming", asStream)));
    }
    Map<String, String> options = new HashMap<>(given);
    options.put(ReadOptions.FORMAT.key(), format.label());
    if (!asStream) {
      // A batch reads all of what a stream would take bit by bit.
      for (Option<?> option : ReadOptions.DELTA_STREAM.options()) {
        options.keySet().removeIf(key -> option.match(key).isPresent());
      }
    }
    return asStream
        ? session.readStream().format("pipeline").options(options).load(path)
        : session.read().format("pipeline").options(options).load(path);
  }

  private Dataset<Row> standIn(
      StructType own, Map<String, String> options, Optional<String> writerColumn) {
    StructType columns =
        writerColumn
            .map(name -> new StructType().add(name, DataTypes.StringType))
            .orElseGet(StructType::new);
    for (StructField field : own.fields()) {
      columns = columns.add(field);
    }
    if (Boolean.parseBoolean(
        options.getOrDefault("readchangefeed", options.get("readchangedata")))) {
      columns =
          columns
              .add("_change_type", DataTypes.StringType)
              .add("_commit_version", DataTypes.LongType)
              .add("_commit_timestamp", DataTypes.TimestampType);
    }
    return session.createDataFrame(List.<Row>of(), columns);
  }

  private Optional<String> writerColumnAt(String path) {
    if (!planned.containsKey(path)) {
      return Optional.empty();
    }
    return pipeline.nodes().stream()
        .flatMap(node -> node.sinks().stream())
        .filter(sink -> sink.targets().stream().anyMatch(target -> target.path().equals(path)))
        .map(sink -> sink.spec().sharing())
        .filter(Sharing.ByColumn.class::isInstance)
        .map(shared -> ((Sharing.ByColumn) shared).column().orElse(Sharing.ByColumn.DEFAULT_COLUMN))
        .findFirst();
  }

  /** What a node has handed over. */
  public static Dataset<Row> rowsIn(SparkSession session, String folder) {
    return session.read().format("pipeline").option("format", "parquet").load(folder);
  }

  /** The path of the node's first stored view. */
  public static Optional<String> viewOf(NodeSpec node) {
    return node.views().stream()
        .filter(NodeView.Stored.class::isInstance)
        .map(view -> ((NodeView.Stored) view).path())
        .findFirst();
  }
}
