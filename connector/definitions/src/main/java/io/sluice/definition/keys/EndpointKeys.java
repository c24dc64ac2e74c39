package io.sluice.definition.keys;

import static io.sluice.definition.keys.NodeKeys.ANY_LIST;
import static io.sluice.definition.keys.NodeKeys.ANY_MAP;
import static io.sluice.definition.keys.NodeKeys.TEXTS;
import static io.sluice.definition.keys.NodeKeys.TEXT_MAP;
import static io.sluice.definition.keys.NodeKeys.VARIABLES;
import static io.sluice.keys.ObjectSchema.key;
import static io.sluice.keys.ObjectSchema.required;
import static io.sluice.keys.ValueSchema.Plain.FLAG;
import static io.sluice.keys.ValueSchema.Plain.TEXT;
import static io.sluice.keys.ValueSchema.either;
import static io.sluice.keys.ValueSchema.object;
import static io.sluice.keys.ValueSchema.objects;
import static io.sluice.keys.ValueSchema.word;

import io.sluice.keys.ObjectKind;
import io.sluice.keys.ObjectSchema;
import io.sluice.keys.OptionKeys;
import io.sluice.keys.ValueSchema;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The keys of sources and schemas, and those that a sink has beyond the connector's options. */
public final class EndpointKeys {
  /** Laktory's names of types, in lower case, each with Spark's. */
  public static final Map<String, String> TYPES = types();

  public static final List<String> FILE_FORMATS =
      List.of(
          "csv json jsonl ndjson parquet delta avro orc text xml binaryfile excel".split(" ", -1));

  static final ValueSchema ANY_SCHEMA = either(TEXT, object("schema"));
  private static final ValueSchema ANY_TYPE =
      either(new ValueSchema.Word(List.copyOf(TYPES.keySet())), TEXT, object("type"));
  private static final ValueSchema COLUMNS =
      either(objects("column"), new ValueSchema.MapOf(ANY_TYPE));

  public static final ObjectSchema SOURCE =
      new ObjectSchema(
          "source",
          "a source",
          ObjectKind.SOURCE,
          key(
              "path",
              TEXT,
              "A file, folder, glob or URI. A relative one starts at the pipeline's folder."),
          key("table_name", TEXT, "A table or stored view; the name may be dotted."),
          key("node_name", TEXT, "Another node."),
          key(
              "sql",
              TEXT,
              "A query over tables and nodes. With as_stream, it streams those in STREAM(...)."),
          key("schema_name", TEXT, "The table's database."),
          key("catalog_name", TEXT, "The table's catalog."),
          key("schema", ANY_SCHEMA, "The columns to read, as DDL or under columns."),
          key("schema_definition", ANY_SCHEMA, "The same as schema."),
          key("reader_kwargs", TEXT_MAP, "The reader's options."),
          key("reader_methods", objects("reader_method"), "Calls of option, options and schema."),
          key("name", TEXT, "A step reads the source as {sources.<name>}."),
          key(
              "type",
              word(
                  "file",
                  "unity_catalog",
                  "hive_metastore",
                  "pipeline_node",
                  "sql",
                  "dataframe",
                  "custom",
                  "jdbc",
                  "kafka"),
              "The kind of source. It is not needed, and must agree with the other keys."),
          key("as_stream", FLAG, "Read only what is new since the last run."),
          VARIABLES,
          key("filter", TEXT, "A SQL condition for the rows to keep."),
          key(
              "selects",
              either(TEXTS, TEXT_MAP),
              "SQL expressions, or a map from expression to name."),
          key("renames", TEXT_MAP, "From old names to new ones."),
          key("drops", TEXTS, "Columns to leave out."),
          key("drop_duplicates", either(FLAG, TEXTS), "true, or the columns to compare."),
          key(
              "format",
              either(
                  new ValueSchema.Word(
                      Stream.concat(FILE_FORMATS.stream(), Stream.of("jdbc", "kafka")).toList()),
                  TEXT),
              "The files' format, or any data source of Spark's."),
          key("whole_sink", FLAG, "All that the node has stored, and not only this run's rows."),
          key("has_header", FLAG, "For CSV and Excel. Default: true."),
          key("infer_schema", FLAG, "Give the columns of CSV, JSON and XML types."),
          key(
              "schema_location",
              TEXT,
              "Where a stream stores its schema. Default: its checkpoint."),
          key(
              "data",
              either(new ValueSchema.ListOf(ANY_MAP), new ValueSchema.MapOf(ANY_LIST)),
              "Inline rows, or a map from each column to its values."),
          key(
              "custom_reader",
              either(TEXT, object("call")),
              "A Java class that implements CustomSource."));

  public static final ObjectSchema READER_METHOD =
      new ObjectSchema(
          "reader_method",
          "a reader method",
          ObjectKind.DETAIL,
          required("name", word("option", "options", "schema"), "The method of Spark's reader."),
          key("args", ANY_LIST, "Its positional arguments."),
          key("kwargs", ANY_MAP, "Its named arguments."),
          VARIABLES);

  /** A custom writer takes these keys too. */
  public static final ObjectSchema CALL =
      new ObjectSchema(
          "call",
          "a custom_reader",
          ObjectKind.DETAIL,
          required("func_name", TEXT, "A Java class, or a Python function."),
          key("func_args", ANY_LIST, "Its positional arguments."),
          key("func_kwargs", ANY_MAP, "Its named arguments."));

  public static final ObjectSchema SCHEMA =
      new ObjectSchema(
          "schema",
          "a schema",
          ObjectKind.DETAIL,
          required("columns", COLUMNS, "A list, or a map from name to type."));

  public static final ObjectSchema COLUMN =
      new ObjectSchema(
          "column",
          "a column",
          ObjectKind.DATA,
          required("name", TEXT, "The column's name."),
          required("dtype", ANY_TYPE, "Its type, such as Int64 or decimal(8, 2)."),
          key("nullable", FLAG, "false makes a sink's column NOT NULL."));

  public static final ObjectSchema TYPE =
      new ObjectSchema(
          "type",
          "a type",
          ObjectKind.DATA,
          required("name", either(word("List", "Struct"), TEXT), "List, Struct, or a plain type."),
          key("inner", ANY_TYPE, "The type of a List's items."),
          key("fields", COLUMNS, "A Struct's fields."));

  public static final ObjectSchema SINK =
      new ObjectSchema(
          "sink",
          "a sink",
          ObjectKind.SINK,
          key("table_name", TEXT, "A table under the pipeline's root; the name may be dotted."),
          key("schema_name", TEXT, "The table's database."),
          key("catalog_name", TEXT, "The table's catalog."),
          key("schema", ANY_SCHEMA, "The same as schema_definition."),
          key(
              "type",
              word("file", "unity_catalog", "hive_metastore", "pipeline_view"),
              "The kind of sink. It is not needed."),
          VARIABLES,
          key(
              "flow",
              FLAG,
              "The node is one of several that fill this table, and are refreshed together."),
          key(
              "once",
              FLAG,
              "A batch is written in its first run only, and again after each refresh."),
          key("keep_rows", FLAG, "A refresh or reset starts the write anew, and removes no rows."));

  public static final ObjectSchema COLUMN_METADATA =
      new ObjectSchema(
          "column_metadata",
          "a column",
          ObjectKind.COLUMN,
          required("name", TEXT, "The column; a.b is a field of a struct."),
          key("comment", TEXT, "Its comment."));

  static final List<ObjectSchema> ALL =
      List.of(
          SOURCE,
          READER_METHOD,
          OptionKeys.WRITER_METHOD,
          CALL,
          SCHEMA,
          COLUMN,
          TYPE,
          COLUMN_METADATA);

  private EndpointKeys() {}

  private static Map<String, String> types() {
    Map<String, String> types = new TreeMap<>();
    Map.of(
            "TINYINT", List.of("int8", "tinyint"),
            "SMALLINT", List.of("int16", "smallint"),
            "INT", List.of("int32", "int"),
            "BIGINT", List.of("int64", "bigint"),
            "FLOAT", List.of("float32", "float"),
            "DOUBLE", List.of("float64", "double"),
            "STRING", List.of("string", "str"),
            "BOOLEAN", List.of("boolean", "bool"),
            "TIMESTAMP", List.of("datetime", "timestamp"))
        .forEach((ddl, names) -> names.forEach(name -> types.put(name, ddl)));
    types.put("date", "DATE");
    // Spark's own bare DECIMAL has no fraction, and would round every value.
    types.put("decimal", "DECIMAL(38, 18)");
    return types;
  }
}
