package io.sluice.definition.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.definition.python.LaktoryCalls;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.expr.python.ColumnTranslator;
import io.sluice.expr.python.Python;
import io.sluice.expr.sql.SqlMask;
import io.sluice.pipeline.Step;
import io.sluice.stored.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Hands a step to Python. Laktory evaluates any text with a parenthesis; here a text is evaluated
 * only if it calls one of the two APIs.
 */
record PythonSteps(LaktoryCalls python, StepArguments reader) {
  private static final Pattern FURTHER_CALL =
      Pattern.compile("(?<![\\w.])(expr|(T|Window)\\.\\w++)\\(");

  /** One method with its arguments. */
  record Call(String name, List<Yaml> positional, Map<String, Yaml> named) {}

  static boolean isPython(String text) {
    return ColumnTranslator.isPython(text) || FURTHER_CALL.matcher(SqlMask.of(text)).find();
  }

  Step step(String name, List<Call> calls, Location location) {
    ArrayNode all = Json.array();
    for (Call call : calls) {
      // As in Laktory, a user's function gets its lists and maps as they are written.
      boolean isOwn = call.name().contains(".") && !call.name().startsWith("laktory.");
      ObjectNode json = all.addObject().put("name", call.name());
      ArrayNode positional = json.putArray("args");
      call.positional().forEach(value -> positional.add(argument(value, isOwn)));
      ObjectNode named = json.putObject("kwargs");
      call.named().forEach((key, value) -> named.set(key, argument(value, isOwn)));
    }
    return python.step(name, all, reader.isNative(), reader.inputs(), location);
  }

  private JsonNode argument(Yaml value, boolean isOwn) {
    if (value instanceof Yaml.Text text) {
      Optional<Step.Input> frame = reader.frameIn(new Python.Written(text));
      if (frame.isPresent()) {
        return Json.object().put("input", reader.inputs().indexOf(frame.get()));
      }
      boolean isMeant = reader.wasReadAsPython(text);
      return isMeant || (!reader.wasReadAsSql(text) && isPython(text.text()))
          ? Json.object().put("python", text.text()).put("may_be_text", !isMeant)
          : plain(text);
    }
    if (isOwn) {
      return plain(value);
    }
    ObjectNode json = Json.object();
    if (value instanceof Yaml.Sequence list) {
      ArrayNode items = json.putArray("items");
      list.items().forEach(item -> items.add(argument(item, false)));
    } else if (!(value instanceof Yaml.Mapping map)) {
      return plain(value);
    } else if (isExpression(map)) {
      Yaml expression = map.get("expr").orElseThrow();
      return map.wordAt("type").equalsIgnoreCase("sql")
          ? plain(expression)
          : argument(expression, false);
    } else {
      ObjectNode entries = json.putObject("entries");
      map.entries().forEach(entry -> entries.set(entry.key(), argument(entry.value(), false)));
    }
    return json;
  }

  private boolean isExpression(Yaml.Mapping map) {
    return map.without(Set.of("expr", "type")).entries().isEmpty() && map.get("expr").isPresent();
  }

  private static JsonNode plain(Yaml value) {
    return Json.object().set("value", LaktoryCalls.json(value));
  }
}
