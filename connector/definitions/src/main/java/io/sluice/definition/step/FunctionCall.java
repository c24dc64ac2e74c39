package io.sluice.definition.step;

import io.sluice.api.Transform;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** A user's function with a step's arguments. */
record FunctionCall(
    String name, Transform function, List<Argument> positional, Map<String, Argument> named)
    implements FunctionStep.Body {
  /** Becomes a value once there are frames and a session. */
  interface Argument {
    @Nullable Object valueWith(Function<Step.Input, Dataset<Row>> frames);
  }

  static FunctionCall of(Transform function, Arguments given, StepArguments reader) {
    return new FunctionCall(
        given.function(),
        function,
        arguments(given.restAsGiven(), reader),
        arguments(given.restByName(), reader));
  }

  @Override
  public Dataset<Row> apply(SparkSession session, Function<Step.Input, Dataset<Row>> frames) {
    Dataset<Row> rows =
        function.apply(
            frames.apply(new Step.Previous()),
            new Bound(name, session, values(positional, frames), values(named, frames)));
    if (rows == null) {
      throw new PipelineException(
          ErrorCode.QUERY_FAILED,
          "The function '%s' returned null.".formatted(name),
          "Return a frame.");
    }
    return rows;
  }

  /** Leaves out the arguments, which may hold secrets. */
  @Override
  public String toString() {
    return name;
  }

  private static Argument argument(Python value, StepArguments reader) {
    if (value instanceof Python.Items list) {
      List<Argument> items = arguments(list.items(), reader);
      return frames -> values(items, frames);
    }
    if (value instanceof Python.Dictionary map) {
      Map<String, Argument> entries =
          map.keys().isEmpty() ? Map.of() : arguments(Arguments.entries(map), reader);
      return frames -> values(entries, frames);
    }
    if (!(value instanceof Python.Written written)) {
      return frames -> null;
    }
    Optional<Step.Input> frame = reader.frameIn(value);
    if (frame.isPresent()) {
      return frames -> frames.apply(frame.get());
    }
    if (written.scalar().isSecret() || !ColumnTranslator.isPython(written.scalar().text())) {
      return frames -> Arguments.scalar(value);
    }
    List<Argument> columns = new ArrayList<>();
    for (ColumnSql column : reader.columns(List.of(value))) {
      String sql = column.sql();
      Optional<String> alias = column.name();
      columns.add(
          frames ->
              alias.isPresent() ? functions.expr(sql).alias(alias.get()) : functions.expr(sql));
    }
    return columns.size() == 1 ? columns.get(0) : frames -> values(columns, frames);
  }

  private static List<Argument> arguments(List<Python> given, StepArguments reader) {
    return given.stream().map(each -> argument(each, reader)).toList();
  }

  private static Map<String, Argument> arguments(Map<String, Python> given, StepArguments reader) {
    Map<String, Argument> arguments = new LinkedHashMap<>();
    given.forEach((key, each) -> arguments.put(key, argument(each, reader)));
    return arguments;
  }

  private static List<@Nullable Object> values(
      List<Argument> arguments, Function<Step.Input, Dataset<Row>> frames) {
    List<@Nullable Object> values = new ArrayList<>();
    arguments.forEach(each -> values.add(each.valueWith(frames)));
    return Collections.unmodifiableList(values);
  }

  private static Map<String, @Nullable Object> values(
      Map<String, Argument> arguments, Function<Step.Input, Dataset<Row>> frames) {
    Map<String, @Nullable Object> values = new LinkedHashMap<>();
    arguments.forEach((key, each) -> values.put(key, each.valueWith(frames)));
    return Collections.unmodifiableMap(values);
  }

  private record Bound(
      String name,
      SparkSession session,
      List<@Nullable Object> arguments,
      Map<String, @Nullable Object> namedArguments)
      implements Transform.Call {
    @Override
    public Optional<String> text(String key) {
      return Optional.ofNullable(namedArguments.get(key)).map(Object::toString);
    }

    @Override
    public Dataset<Row> frame(int position) {
      return asFrame(
          position < arguments.size() ? arguments.get(position) : null,
          "item %d of func_args".formatted(position));
    }

    @Override
    public Dataset<Row> frame(String key) {
      return asFrame(namedArguments.get(key), "'%s' of func_kwargs".formatted(key));
    }

    @Override
    public String toString() {
      return name;
    }

    @SuppressWarnings("unchecked") // Every frame of a pipeline is one of rows.
    private Dataset<Row> asFrame(@Nullable Object value, String place) {
      if (!(value instanceof Dataset<?>)) {
        throw new PipelineException(
            ErrorCode.QUERY_FAILED,
            "The function '%s' needs a frame as %s.".formatted(name, place),
            "Write {sources.<name>} or {nodes.<name>} there.");
      }
      return (Dataset<Row>) value;
    }
  }
}
