package io.sluice.run;

import io.sluice.api.CustomSource;
import io.sluice.api.Transform;
import io.sluice.error.Location;
import io.sluice.frontend.CodeDefinition;
import io.sluice.pipeline.Step;
import io.sluice.spec.MergeOptions;
import io.sluice.spec.SinkOptions;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * One node of a {@link PipelineBuilder}: its sources, then its steps, its rules and its sink's
 * options.
 */
public final class NodeBuilder {
  private final Location location = Caller.gave("").location();
  private final Map<String, Object> node = new LinkedHashMap<>();
  private final Map<String, Object> sink = new LinkedHashMap<>();
  private final List<Object> sinks = new ArrayList<>(List.of(sink));
  private final List<Object> sources = new ArrayList<>();
  private final List<Object> steps = new ArrayList<>();
  private final List<Object> rules = new ArrayList<>();
  private final Kind kind;
  private final Function<Object, String> register;

  enum Kind {
    VIEW,
    TABLE,
    STREAMING_TABLE,
    CHANGES
  }

  /** The function gives a name to a piece of the user's code. */
  NodeBuilder(String name, Kind kind, Function<Object, String> register) {
    this.kind = kind;
    this.register = register;
    node.put("name", name);
  }

  /**
   * All that another node has stored, or all that a view gives. The first source is {@code {df}}.
   */
  public NodeBuilder read(String other) {
    return source(Map.of("name", other, "node_name", other, "whole_sink", true));
  }

  /** What another node has added since the last run. */
  public NodeBuilder readStream(String other) {
    return source(Map.of("name", other, "node_name", other, "as_stream", true));
  }

  /** Rows from code of your own, as a batch. */
  public NodeBuilder read(CustomSource source) {
    return source(Map.of("custom_reader", register.apply(source)));
  }

  /** The same as a stream. */
  public NodeBuilder readStream(CustomSource source) {
    return source(Map.of("custom_reader", register.apply(source), "as_stream", true));
  }

  /**
   * Any source, with the keys that it has in YAML, such as {@code path}, {@code format} and {@code
   * as_stream}.
   */
  public NodeBuilder source(Map<String, ?> keys) {
    return add(sources, new LinkedHashMap<>(keys));
  }

  /**
   * A step of SQL, which may name {@code {df}}, {@code {sources.x}}, and other nodes and tables.
   */
  public NodeBuilder sql(String query) {
    return add(steps, Map.of("expr", query));
  }

  /** A step of code. It may be called several times, so it should write nothing. */
  public NodeBuilder transform(UnaryOperator<Dataset<Row>> step) {
    Transform function = (rows, call) -> step.apply(rows);
    return add(steps, Map.of("func_name", register.apply(function)));
  }

  /** A step of code over the rows so far and all of another node's. */
  public NodeBuilder transform(String other, BinaryOperator<Dataset<Row>> step) {
    String name = "with " + sources.size();
    source(Map.of("name", name, "node_name", other, "whole_sink", true));
    Transform function = (rows, call) -> step.apply(rows, call.frame(0));
    List<String> arguments = List.of(new Step.Source(name).placeholder());
    return add(steps, Map.of("func_name", register.apply(function), "func_args", arguments));
  }

  /** Counts the rows for which the SQL condition is not TRUE. */
  public NodeBuilder expect(String name, String condition) {
    return rule(name, condition, "warn");
  }

  public NodeBuilder expectOrDrop(String name, String condition) {
    return rule(name, condition, "drop");
  }

  public NodeBuilder expectOrQuarantine(String name, String condition) {
    return rule(name, condition, "quarantine");
  }

  public NodeBuilder expectOrFail(String name, String condition) {
    return rule(name, condition, "fail");
  }

  /** The columns that order the change events of a key. */
  public NodeBuilder sequenceBy(String... columns) {
    return option(MergeOptions.ORDER_BY.key(), List.of(columns));
  }

  /** A change event for which the SQL condition is TRUE deletes its key. */
  public NodeBuilder deleteWhere(String condition) {
    return option(MergeOptions.DELETE_WHERE.key(), condition);
  }

  /** The table keeps each key's versions: SCD type 2. */
  public NodeBuilder keepHistory() {
    return option(MergeOptions.SCD_TYPE.key(), 2);
  }

  /**
   * Any option of a sink, such as {@code shared} or {@code metadata.comment}. The value may be a
   * list or a map.
   */
  public NodeBuilder option(String key, Object value) {
    sink.put(key, Caller.gave(value));
    return this;
  }

  /** A further sink, with the keys that it has in YAML. */
  public NodeBuilder sink(Map<String, ?> keys) {
    return add(sinks, new LinkedHashMap<>(keys));
  }

  /** For {@link RunOptions#select}. */
  public NodeBuilder tags(String... tags) {
    node.put("tags", Caller.gave(List.of(tags)));
    return this;
  }

  /** Runs it after nodes that it does not read. */
  public NodeBuilder after(String... others) {
    node.put("depends_on", Caller.gave(List.of(others)));
    return this;
  }

  CodeDefinition.At definition() {
    Map<String, Object> all = new LinkedHashMap<>(node);
    if (kind == Kind.TABLE || kind == Kind.STREAMING_TABLE) {
      sink.putIfAbsent(SinkOptions.AS_STREAM.key(), kind == Kind.STREAMING_TABLE);
    }
    all.putAll(Map.of("sources", sources, "expectations", rules, "sinks", sinks));
    if (!steps.isEmpty()) {
      all.put("transformer", Map.of("nodes", steps));
    }
    return new CodeDefinition.At(location, all);
  }

  private NodeBuilder rule(String name, String condition, String action) {
    return add(
        rules,
        Map.of("name", name, "expr", Map.of("expr", condition, "type", "sql"), "action", action));
  }

  private NodeBuilder add(List<Object> list, Map<String, ?> keys) {
    list.add(Caller.gave(keys));
    return this;
  }
}
