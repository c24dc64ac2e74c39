package io.sluice.catalyst;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import io.sluice.expr.sql.JsonPath;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Databricks' {@code text:path} on a string. Spark's {@code get_json_object} differs from it in
 * letter case, in {@code [*]} and in the digits of numbers.
 */
public final class JsonExtraction {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_SINGLE_QUOTES,
              JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();
  private static final Map<UTF8String, JsonPath> PATHS = new ConcurrentHashMap<>();

  private JsonExtraction() {}

  /** Spark's generated code calls this. It gives NULL for a text that is no JSON. */
  public static @Nullable UTF8String extract(UTF8String json, UTF8String path) {
    JsonNode found;
    try (JsonParser parser = JSON.createParser(json.toString())) {
      if (parser.nextToken() == null) {
        return null;
      }
      found = follow(read(parser), PATHS.computeIfAbsent(path, JsonExtraction::parse).parts());
    } catch (IOException malformed) {
      return null;
    }
    return found.isNull()
        ? null
        : UTF8String.fromString(found.isTextual() ? found.textValue() : found.toString());
  }

  private static JsonPath parse(UTF8String path) {
    return JsonPath.parse(path.toString());
  }

  /** Numbers keep their text. */
  private static JsonNode read(JsonParser parser) throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT) {
      ObjectNode object = NODES.objectNode();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        parser.nextToken();
        object.putIfAbsent(name, read(parser));
      }
      return object;
    }
    if (token == JsonToken.START_ARRAY) {
      ArrayNode array = NODES.arrayNode();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        array.add(read(parser));
      }
      return array;
    }
    if (token == JsonToken.VALUE_STRING) {
      return NODES.textNode(parser.getText());
    }
    return token == JsonToken.VALUE_NULL
        ? NODES.nullNode()
        : NODES.rawValueNode(new RawValue(parser.getText()));
  }

  private static JsonNode follow(@Nullable JsonNode value, List<JsonPath.Part> path) {
    if (value == null || path.isEmpty()) {
      return value == null ? NODES.nullNode() : value;
    }
    List<JsonPath.Part> rest = path.subList(1, path.size());
    if (path.get(0) instanceof JsonPath.Member member) {
      return follow(
          member.isExact() ? value.get(member.name()) : inAnyCase(value, member.name()), rest);
    }
    if (path.get(0) instanceof JsonPath.Element element) {
      return follow(value.get(element.index()), rest);
    }
    if (!value.isArray()) {
      return NODES.nullNode();
    }
    boolean flattens = !rest.isEmpty() && rest.get(0) instanceof JsonPath.EveryElement;
    ArrayNode all = NODES.arrayNode();
    for (JsonNode element : value) {
      JsonNode found = follow(element, rest);
      if (flattens && found instanceof ArrayNode inner) {
        all.addAll(inner);
      } else {
        all.add(found);
      }
    }
    return all;
  }

  private static @Nullable JsonNode inAnyCase(JsonNode object, String name) {
    JsonNode found = null;
    for (Map.Entry<String, JsonNode> member : object.properties()) {
      if (member.getKey().equalsIgnoreCase(name)) {
        if (found != null) {
          throw new IllegalArgumentException(
              "a JSON object has the field '%1$s' in more than one letter case; write ['%1$s'] for the exact one"
                  .formatted(name));
        }
        found = member.getValue();
      }
    }
    return found;
  }
}
