package io.sluice.ingest.scan;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.sluice.error.ErrorCode;
import io.sluice.error.Limit;
import io.sluice.error.Refusals;
import io.sluice.ingest.csv.CsvSyntax.Cells;
import io.sluice.ingest.csv.TableRecords;
import io.sluice.ingest.json.ObjectRecords;
import io.sluice.ingest.schema.InferredType;
import io.sluice.ingest.schema.InferredType.Kind;
import io.sluice.ingest.schema.TextValues;
import io.sluice.ingest.text.FilePiece;
import io.sluice.ingest.text.SavedText;
import io.sluice.ingest.text.TextLines;
import io.sluice.spec.FileOptions;
import java.io.IOException;
import java.io.Serializable;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/** What one task learns about files: their columns, and how they were saved. */
final class SchemaFindings implements Serializable {

  /** The first file with some trait, and how many have it. */
  private record Count(String file, int files) implements Serializable {}

  final InferredType inferred = new InferredType("");
  private final LinkedHashMap<String, Count> traits = new LinkedHashMap<>();
  private final FileOptions options;
  private final boolean infersTypes;
  boolean hasRows;
  boolean hasMalformed;

  SchemaFindings(FileOptions options) {
    this.options = options;
    infersTypes = options.isOn(FileOptions.INFER_TYPES);
  }

  /** Without rows, only the file's first lines are read. */
  void inspect(
      FilePiece piece, Configuration configuration, Set<String> expected, boolean readsRows)
      throws IOException {
    Set<String> notes = new LinkedHashSet<>();
    try {
      if (options.isTabular()) {
        try (TableRecords records =
            TabularFiles.records(piece, configuration, options, expected, notes)) {
          List<InferredType> columns = records.columns().stream().map(inferred::field).toList();
          if (readsRows) {
            addCells(records, columns, piece.file().getName());
          }
        }
      } else if (!options.format().equals("text")) {
        SavedText text = new SavedText(piece.file(), configuration, options);
        addObjects(
            JsonRows.recordsOf(text, piece, options, notes), readsRows, piece.file().getName());
      }
    } catch (CharacterCodingException undecodable) {
      throw SavedText.wrongEncoding(piece.file());
    }
    // Every piece sees the file's first lines, but a file counts once.
    if (piece.isLast()) {
      notes.forEach(note -> count(note, new Count(piece.file().getName(), 1)));
    }
  }

  private void addCells(TableRecords records, List<InferredType> columns, String file)
      throws IOException {
    TextValues values = new TextValues(options);
    TextValues typedValues = TextValues.ofTypedCells(options);
    String nullValue = options.get("nullvalue").orElse("");
    for (Cells record = records.next(); record != null; record = records.next()) {
      int width = records.isMalformed(record) ? 0 : Math.min(record.width(), columns.size());
      for (int index = 0; index < width; index++) {
        String cell = record.values()[index];
        if (cell != null && !cell.equals(nullValue)) {
          columns.get(index).addText(cell, record.isTyped(index) ? typedValues : values, file);
        }
      }
      hasRows |= width > 0;
    }
  }

  private void addObjects(ObjectRecords records, boolean readsRows, String file)
      throws IOException {
    TextValues values = new TextValues(options);
    ObjectRecords.Visitor visitor =
        new ObjectRecords.Visitor() {
          @Override
          public void object(JsonParser parser, TextLines.@Nullable Line line) throws IOException {
            addObject(parser, values, file);
          }

          @Override
          public void malformed(String text, String reason, TextLines.@Nullable Line line) {
            // The read itself rescues or refuses it.
            hasMalformed = true;
          }
        };
    try (records) {
      for (boolean hasMore = readsRows; hasMore; ) {
        hasMore = records.next(visitor);
      }
    }
  }

  /** The parser stands on the start of a record. */
  private void addObject(JsonParser parser, TextValues values, String file) throws IOException {
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      InferredType column = fieldOf(inferred, name, file);
      parser.nextToken();
      if (options.format().equals("xml")) {
        addXml(parser, column, values, file);
      } else if (infersTypes) {
        add(parser, column, values, file);
      } else {
        parser.skipChildren();
      }
    }
    hasRows = true;
  }

  /** Keys that are data, such as ids, would make columns without end. */
  private static InferredType fieldOf(InferredType object, String name, String file) {
    InferredType field = object.field(name);
    if (object.width() > Limit.COLUMNS.most()) {
      throw Refusals.reading(file)
          .of(ErrorCode.SOURCE_FAILED, Limit.COLUMNS.problem(), Limit.COLUMNS.remedy());
    }
    return field;
  }

  private void add(JsonParser parser, InferredType into, TextValues values, String file)
      throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT) {
      into.add(Kind.OBJECT);
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        if (into.width() <= Limit.COLUMNS.most()) {
          add(parser, into.field(name), values, file);
        } else {
          parser.skipChildren();
        }
      }
      if (into.width() > Limit.COLUMNS.most()) {
        // Not refused, since a hint may make it a map.
        into.add(Kind.TEXT);
        traits.putIfAbsent(
            "a column of objects with too many keys for a struct, which is JSON text unless"
                + " schemaHints has its type",
            new Count(file, 1));
      }
    } else if (token == JsonToken.START_ARRAY) {
      into.add(Kind.ARRAY);
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        add(parser, into.element(), values, file);
      }
    } else if (token != JsonToken.VALUE_NULL && !into.isText()) {
      if (token != JsonToken.VALUE_STRING || parser.getTextLength() > 0) {
        into.add(options.isOn("primitivesasstring") ? Kind.TEXT : kindOf(parser, values));
      } else {
        into.addEmptyText();
      }
    }
  }

  /** An element has one type, whether it is alone or repeated; see {@link InferredType#asXml}. */
  private void addXml(JsonParser parser, InferredType into, TextValues values, String file)
      throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_OBJECT) {
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        parser.nextToken();
        addXml(parser, fieldOf(into, name, file), values, file);
      }
    } else if (token == JsonToken.START_ARRAY) {
      into.add(Kind.ARRAY);
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        addXml(parser, into, values, file);
      }
    } else if (token != JsonToken.VALUE_NULL && !parser.getText().isBlank()) {
      if (infersTypes) {
        into.addText(parser.getText(), values, file);
      } else {
        into.add(Kind.TEXT);
      }
    }
  }

  private Kind kindOf(JsonParser parser, TextValues values) throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.VALUE_STRING) {
      return options.isOn("infertimestamp")
              || !options.only("dateformat", "timestampformat").isEmpty()
          ? values.timeKindOf(parser.getText().trim())
          : Kind.TEXT;
    }
    if (token == JsonToken.VALUE_NUMBER_FLOAT) {
      return parser.isNaN() || TextValues.isPrintedDouble(parser.getText())
          ? Kind.FRACTION
          : Kind.TEXT;
    }
    return token.isBoolean() ? Kind.BOOLEAN : TextValues.numberKindOf(parser.getText());
  }

  void addAll(SchemaFindings other) {
    inferred.addAll(other.inferred);
    other.traits.forEach(this::count);
    hasRows |= other.hasRows;
    hasMalformed |= other.hasMalformed;
  }

  private void count(String trait, Count more) {
    traits.merge(
        trait, more, (first, later) -> new Count(first.file(), first.files() + later.files()));
  }

  /** One sentence for all the traits that the same files have. */
  List<String> sentences() {
    Map<Count, List<String>> together = new LinkedHashMap<>();
    traits.forEach(
        (trait, count) -> together.computeIfAbsent(count, first -> new ArrayList<>()).add(trait));
    List<String> sentences = new ArrayList<>();
    together.forEach(
        (count, found) -> {
          String more = count.files() == 1 ? "" : " and %d more".formatted(count.files() - 1);
          sentences.add(
              "Detected in '%s'%s: %s.".formatted(count.file(), more, String.join("; ", found)));
        });
    return sentences;
  }
}
