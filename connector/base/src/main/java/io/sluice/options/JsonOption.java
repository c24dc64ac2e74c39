package io.sluice.options;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import io.sluice.error.Limit;
import io.sluice.error.PipelineException;
import io.sluice.error.Suggestions;
import io.sluice.spec.Option;
import io.sluice.stored.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Strict reading of an option whose value is JSON. */
record JsonOption(OptionValues values, Option<String> option) {
  private static final ObjectReader STRICT =
      Json.reader()
          .with(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(Limit.NESTING.most()).build())
                  .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                  .build())
          .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .with(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  /** The entries of the list; none if the option is not set. */
  List<JsonNode> entries() {
    Optional<String> text = values.given(option);
    if (text.isEmpty()) {
      return List.of();
    }
    JsonNode list;
    try {
      list = STRICT.readTree(text.get());
    } catch (StreamConstraintsException | NumberFormatException large) {
      throw String.valueOf(large.getMessage()).contains("nesting")
          ? values.invalid(option, Limit.NESTING.problem(), Limit.NESTING.remedy())
          : invalid("a number or a key is too large");
    } catch (JsonProcessingException malformed) {
      String where =
          malformed.getLocation() == null
              ? ""
              : " at " + malformed.getLocation().offsetDescription();
      throw invalid("the JSON is malformed%s: %s".formatted(where, malformed.getOriginalMessage()));
    }
    if (!list.isArray()) {
      throw invalid("the value is not a list");
    }
    return list.valueStream().toList();
  }

  /** An object's fields under lower-case keys, without the null ones. */
  Map<String, JsonNode> fields(JsonNode object, String what, List<String> allowed) {
    if (!object.isObject()) {
      throw invalid("%s must be an object, not %s".formatted(what, object));
    }
    Map<String, JsonNode> fields = new HashMap<>();
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      String key = choice(field.getKey(), "a key of " + what, allowed);
      if (!field.getValue().isNull() && fields.put(key, field.getValue()) != null) {
        throw invalid("%s has '%s' twice".formatted(what, key));
      }
    }
    return fields;
  }

  String text(@Nullable JsonNode value, String what) {
    if (value == null || value.isNull()) {
      throw invalid(what + " is missing");
    }
    if (!value.isValueNode() || value.asText().isBlank()) {
      throw invalid("%s must be text, not %s".formatted(what, value));
    }
    return value.asText();
  }

  /** The allowed word that equals the given one, ignoring case. */
  String choice(String word, String what, List<String> allowed) {
    for (String each : allowed) {
      if (each.equalsIgnoreCase(word)) {
        return each;
      }
    }
    String nearest = Suggestions.nearest(word, allowed).orElseThrow();
    throw values.invalid(
        option,
        "%s cannot be '%s'".formatted(what, word),
        "Did you mean '%s'? It takes %s.".formatted(nearest, String.join(", ", allowed)));
  }

  PipelineException invalid(String problem) {
    return values.invalid(option, problem, "It takes %s.".formatted(option.accepts()));
  }
}
