package io.sluice.definition.python;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.api.CustomWriter;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.error.PipelineException;
import io.sluice.expr.python.Arguments;
import io.sluice.expr.python.ColumnSql;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.pipeline.CustomReader;
import io.sluice.pipeline.FunctionStep;
import io.sluice.pipeline.Step;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;

/**
 * Binds one node's Python as Laktory would call it. Each method throws a {@link PipelineException}
 * if Python cannot.
 */
public record LaktoryCalls(PythonCode code, Yaml.Mapping pipeline, Yaml.Mapping node) {
  private static final Pattern FUNCTION = Pattern.compile("(?U)\\w++(\\.\\w++)++");

  /** Whether it could be a function in a module. */
  public static boolean isFunction(String name) {
    return FUNCTION.matcher(name).matches();
  }

  /** Adds what Python has said to the remedy of a problem that it could have solved. */
  public static String remedy(String usual, PipelineException failure) {
    return "%s In Python: %s %s".formatted(usual, failure.problem(), failure.remedy()).strip();
  }

  /** With numbers and flags. A secret keeps its mark, if it still has one. */
  public static JsonNode json(Yaml value) {
    return Json.tree(value.plain(LaktoryCalls::scalar));
  }

  public static Object scalar(Yaml.Text text) {
    try {
      return Arguments.scalar(new Python.Written(text));
    } catch (Python.Refusal tooLong) {
      return text.number().orElseThrow();
    }
  }

  /** The calls are those of a step's methods, one on the other's result. */
  public FunctionStep step(
      String name, JsonNode calls, boolean isNative, List<Step.Input> inputs, Location at) {
    ObjectNode request = request().put("native", isNative).set("calls", calls);
    PythonCode.Bound function = code.bindLaktory("laktory_step", request, at);
    FunctionStep.Body body =
        (session, frames) ->
            code.rowsOf(
                function,
                CodeHost.Caller.of(
                    node.wordAt("name"), at, session, inputs.stream().map(frames).toList(), true));
    return new FunctionStep(at, name, body, inputs, Optional.of(function.version()));
  }

  /**
   * The rule itself, unless it has Python that the translator refuses. Then it gets SQL for that.
   */
  public Yaml rule(Yaml rule) {
    Yaml.Text text = rule.textAt("expr").or(() -> rule.textAt("expr", "expr")).orElse(null);
    if (text == null
        || !(rule instanceof Yaml.Mapping keys)
        || rule.wordAt("expr", "type").equalsIgnoreCase("sql")
        || !ColumnTranslator.isPython(text.text())) {
      return rule;
    }
    try {
      new ColumnTranslator(ColumnSql.Api.NARWHALS).translate(text.text());
      return rule;
    } catch (Python.Refusal untranslated) {
      Location at = text.location();
      JsonNode answer =
          code.bindLaktory("laktory_rule", Json.object().put("python", text.text()), at).answer();
      return keys.with(
          "expr",
          new MappingBuilder(at)
              .put("expr", answer.path("sql").asText())
              .put("type", "SQL")
              .build());
    }
  }

  public CustomReader reader(Yaml.Text name, Yaml source) {
    ObjectNode request = request(name, source.at("custom_reader"), "source", source);
    PythonCode.Bound function = code.bindLaktory("laktory_reader", request, name.location());
    return new CustomReader(
        name.text(),
        (session, isStream) ->
            code.rowsOf(
                function,
                CodeHost.Caller.of(
                    node.wordAt("name"), name.location(), session, List.of(), isStream)));
  }

  /** The sink has the {@code dataframe_api} that holds for it, if that is NATIVE. */
  public CustomWriter writer(Yaml.Text name, Yaml.Mapping sink) {
    Location at = name.location();
    String api =
        sink.at("custom_writer", "dataframe_api")
            .or(() -> sink.get("dataframe_api"))
            .map(Yaml::wordAt)
            .orElse("");
    ObjectNode request =
        request(name, sink.get("custom_writer"), "sink", sink)
            .put("native", api.equalsIgnoreCase("native"));
    PythonCode.Bound function = code.bindLaktory("laktory_writer", request, at);
    Function<SparkSession, PythonHost> hosts =
        session ->
            new CodeHost(
                code, CodeHost.Caller.of(node.wordAt("name"), at, session, List.of(), true));
    return new PythonFlows(code.interpreter(), hosts, at).writer(function.reference());
  }

  private ObjectNode request(Yaml.Text name, Optional<Yaml> call, String role, Yaml owner) {
    ObjectNode request = request().put("name", name.text());
    request.withObjectProperty("context").set(role, json(owner));
    request.set("args", part(call, "func_args").orElse(Json.array()));
    return request.set("kwargs", part(call, "func_kwargs").orElse(Json.object()));
  }

  private static Optional<JsonNode> part(Optional<Yaml> call, String key) {
    return call.flatMap(keys -> keys.at(key))
        .map(LaktoryCalls::json)
        .filter(JsonNode::isContainerNode);
  }

  private ObjectNode request() {
    ObjectNode request = Json.object();
    ObjectNode context = request.putObject("context");
    context.set("pipeline", json(pipeline.without(Set.of("nodes", "tests"))));
    context.set("node", json(node));
    return request;
  }
}
