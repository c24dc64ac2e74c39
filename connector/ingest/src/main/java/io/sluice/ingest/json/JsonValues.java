package io.sluice.ingest.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonStreamContext;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.ingest.schema.FileScan;
import io.sluice.ingest.schema.RescuedData;
import io.sluice.ingest.schema.TextValues;
import io.sluice.ingest.schema.TypeGuesses;
import io.sluice.name.ColumnNames;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.types.variant.Variant;
import org.apache.spark.types.variant.VariantBuilder;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;

/**
 * Turns JSON into Spark's values. Spark's own parser drops a value that does not fit, and a field
 * that it does not know, without saying which.
 */
public final class JsonValues {
  /** Reads the value on whose first token the parser stands, and leaves it on the last. */
  private interface Converter {
    @Nullable Object read(JsonParser parser) throws IOException;
  }

  private static final JsonFactory WRITER = new JsonFactory();
  private static final int MOST_SPELLINGS = 10_000;
  private static final int OTHER_CASE = -2;

  /** As seconds, a larger number lies beyond the year 5000; it is probably milliseconds. */
  private static final long LATEST_SECOND = 100_000_000_000L;

  private final RescuedData rescuedData;
  private final TypeGuesses guesses;
  private final TextValues texts;
  private final TextValues numbers;
  private final FileOptions options;
  private final boolean isXml;
  private final String valueTag;
  private final Struct root;
  private int rootDepth;

  public JsonValues(FileScan scan, boolean[] isNeeded, RescuedData rescuedData) {
    this.rescuedData = rescuedData;
    guesses = scan.guesses();
    texts = new TextValues(scan.options());
    numbers = new TextValues(new FileOptions("json", Map.of("decimalseparator", ".")));
    options = scan.options();
    isXml = scan.options().format().equals("xml");
    valueTag = scan.options().valueTag();
    root = new Struct(scan.schema(), scan.positions(), "");
    for (int index = 0; index < isNeeded.length; index++) {
      if (!isNeeded[index]) {
        root.converters[index] = JsonValues::skip;
      }
    }
  }

  /** The parser stands on the start of a record. */
  public void fill(JsonParser parser, @Nullable Object[] values) throws IOException {
    rootDepth = parser.getParsingContext().getNestingDepth();
    root.fill(parser, values);
  }

  private final class Struct {
    private final Map<String, Integer> positions;
    private final Map<String, Integer> bySpelling = new HashMap<>();
    private final Converter[] converters;
    private final String[] names;

    Struct(StructType type, Map<String, Integer> positions, String prefix) {
      this.positions = positions;
      names = type.fieldNames();
      converters =
          Arrays.stream(type.fields())
              .map(field -> converter(field.dataType(), prefix + field.name()))
              .toArray(Converter[]::new);
    }

    void fill(JsonParser parser, @Nullable Object[] values) throws IOException {
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        int position = positionOf(name);
        boolean isNull = parser.nextToken() == JsonToken.VALUE_NULL;
        if (position == OTHER_CASE) {
          if (!isNull) {
            rescuedData.otherCase(path(parser), raw(parser));
          }
        } else if (position < 0) {
          unknown(parser, isNull);
        } else if (!isNull && values[position] != null) {
          String column = path(parser);
          rescuedData.homeless(
              column,
              raw(parser),
              "has the key '%s' twice".formatted(column),
              "Correct the record");
        } else if (!isNull) {
          values[position] = converters[position].read(parser);
        }
      }
    }

    int positionOf(String name) {
      Integer position = bySpelling.get(name);
      if (position == null) {
        position = positions.getOrDefault(ColumnNames.key(name), -1);
        if (position >= 0 && options.differsByCase(name, names[position])) {
          position = OTHER_CASE;
        }
        if (bySpelling.size() < MOST_SPELLINGS) {
          bySpelling.put(name, position);
        }
      }
      return position;
    }
  }

  /** A key with no value yet says nothing about its type, so it does not widen the schema. */
  private void unknown(JsonParser parser, boolean isNull) throws IOException {
    if (isNull || !rescuedData.keepsUnknown()) {
      parser.skipChildren();
      return;
    }
    String column = path(parser);
    rescuedData.newColumn(column);
    rescuedData.unknown(column, raw(parser));
  }

  private Converter converter(DataType type, String path) {
    if (type instanceof StructType struct) {
      return struct(struct, path);
    }
    if (type instanceof ArrayType array) {
      return array(array, path);
    }
    if (type instanceof MapType map) {
      return map(map, path);
    }
    if (type instanceof NullType) {
      return parser -> misfit(parser, type);
    }
    if (type instanceof StringType) {
      return parser ->
          UTF8String.fromString(
              parser.currentToken().isStructStart() ? raw(parser) : parser.getText());
    }
    return type instanceof VariantType ? this::variant : scalar(type, guesses.has(path));
  }

  private Converter struct(StructType type, String path) {
    Struct struct = new Struct(type, FileScan.positionsOf(type), path + ".");
    return parser -> {
      @Nullable Object[] values = new Object[type.size()];
      if (parser.currentToken() == JsonToken.START_OBJECT) {
        struct.fill(parser, values);
      } else if (isXml
          && parser.currentToken().isScalarValue()
          && struct.positionOf(valueTag) >= 0) {
        // An element without its attributes.
        values[struct.positionOf(valueTag)] =
            struct.converters[struct.positionOf(valueTag)].read(parser);
      } else {
        return misfit(parser, type);
      }
      return new GenericInternalRow(values);
    };
  }

  private Converter array(ArrayType type, String path) {
    Converter element = converter(type.elementType(), path);
    return parser -> {
      List<@Nullable Object> items = new ArrayList<>();
      if (parser.currentToken() == JsonToken.START_ARRAY) {
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          items.add(parser.currentToken() == JsonToken.VALUE_NULL ? null : element.read(parser));
        }
      } else if (isXml) {
        items.add(element.read(parser)); // A list of one looks like a single element.
      } else {
        return misfit(parser, type);
      }
      return new GenericArrayData(items.toArray());
    };
  }

  private Converter map(MapType type, String path) {
    Converter key = converter(type.keyType(), path);
    Converter value = converter(type.valueType(), path);
    return parser -> {
      if (parser.currentToken() != JsonToken.START_OBJECT) {
        return misfit(parser, type);
      }
      Map<Object, @Nullable Object> entries = new LinkedHashMap<>();
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        Object name = key.read(parser);
        boolean isNull = parser.nextToken() == JsonToken.VALUE_NULL;
        if (name == null || entries.containsKey(name)) {
          String column = path(parser);
          rescuedData.homeless(
              column,
              raw(parser),
              "has the repeated or unfit key '%s'".formatted(column),
              "Correct the record");
        } else {
          entries.put(name, isNull ? null : value.read(parser));
        }
      }
      return new ArrayBasedMapData(
          new GenericArrayData(entries.keySet().toArray()),
          new GenericArrayData(entries.values().toArray()));
    };
  }

  private Converter scalar(DataType type, boolean isGuess) {
    Function<String, @Nullable Object> fromText =
        type instanceof BinaryType ? Base64.getDecoder()::decode : texts.converter(type, isGuess);
    Function<String, @Nullable Object> fromNumber =
        type instanceof NumericType ? numbers.converter(type, isGuess) : fromText;
    boolean takesSeconds = type instanceof TimestampType && !texts.hasTimestampPattern();
    return parser -> {
      JsonToken token = parser.currentToken();
      if (token.isStructStart()) {
        return misfit(parser, type);
      }
      if (token == JsonToken.VALUE_NUMBER_INT && parser.getTextLength() < 16) {
        if (type instanceof LongType) {
          return parser.getLongValue();
        }
        if (takesSeconds && Math.abs(parser.getLongValue()) < LATEST_SECOND) {
          return parser.getLongValue() * 1_000_000;
        }
      }
      String text = parser.getText();
      try {
        return (token.isNumeric() ? fromNumber : fromText).apply(text);
      } catch (RuntimeException unfit) {
        return misfit(parser, type);
      }
    };
  }

  private @Nullable Object variant(JsonParser parser) throws IOException {
    String json = raw(parser);
    try {
      Variant variant = VariantBuilder.parseJson(json, false);
      return new VariantVal(variant.getValue(), variant.getMetadata());
    } catch (RuntimeException unfit) { // It repeats a key, or is too large.
      rescuedData.value(path(parser), json, DataTypes.VariantType);
      return null;
    }
  }

  private static @Nullable Object skip(JsonParser parser) throws IOException {
    parser.skipChildren();
    return null;
  }

  private @Nullable Object misfit(JsonParser parser, DataType type) throws IOException {
    JsonToken token = parser.currentToken();
    boolean isEmpty =
        token == JsonToken.VALUE_STRING
            && (isXml
                ? parser.getText().isBlank()
                : parser.getText().isEmpty() && !(type instanceof NullType));
    // A map rescues its own unfit key, together with the value.
    if (!isEmpty && token != JsonToken.FIELD_NAME) {
      rescuedData.value(path(parser), raw(parser), type);
    }
    return null;
  }

  /** Of the current value inside its record, such as {@code lines[2].qty}. */
  private String path(JsonParser parser) {
    JsonStreamContext context = parser.getParsingContext();
    context = parser.currentToken().isStructStart() ? context.getParent() : context;
    StringBuilder path = new StringBuilder();
    for (; context.getNestingDepth() >= rootDepth; context = context.getParent()) {
      path.insert(
          0,
          context.inArray()
              ? "[" + context.getCurrentIndex() + "]"
              : "." + context.getCurrentName());
    }
    return path.substring(1);
  }

  /** The current value as JSON, with its numbers as they were written. */
  static String raw(JsonParser parser) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator copy = WRITER.createGenerator(text)) {
      int depth = 0;
      do {
        JsonToken token = parser.currentToken();
        if (token.isNumeric() && !parser.isNaN()) {
          copy.writeNumber(parser.getText());
        } else if (token.isNumeric()) {
          copy.writeString(parser.getText());
        } else {
          copy.copyCurrentEvent(parser);
        }
        depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
      } while (depth > 0 && parser.nextToken() != null);
    }
    return text.toString();
  }
}
