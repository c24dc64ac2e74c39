package io.sluice.keys;

import static io.sluice.keys.ObjectSchema.key;
import static io.sluice.keys.ObjectSchema.required;
import static io.sluice.keys.ValueSchema.Plain.ANYTHING;
import static io.sluice.keys.ValueSchema.Plain.TEXT;
import static io.sluice.keys.ValueSchema.either;
import static io.sluice.keys.ValueSchema.object;
import static io.sluice.keys.ValueSchema.word;

import io.sluice.spec.Expectation;
import java.util.stream.Stream;

/** The keys of the objects that an option holds as JSON, and a pipeline as YAML. */
public final class OptionKeys {
  /** Of the fixed values of a rule's key, the first is the default. */
  public static final ObjectSchema EXPECTATION =
      new ObjectSchema(
          "expectation",
          "a rule",
          ObjectKind.EXPECTATION,
          required("name", TEXT, "One that no other rule of the write has."),
          required(
              "expr", either(TEXT, object("expression")), "A SQL condition. Only TRUE passes."),
          key(
              "action",
              new ValueSchema.Word(
                  Stream.of(Expectation.Action.values()).map(Expectation.Action::label).toList()),
              "What becomes of a row that breaks it. Default: warn."),
          key(
              "type",
              word("row", "aggregate"),
              "Whether it is about each row (the default), or the whole input."),
          key("tolerance", object("tolerance"), "How many rows may break it."));

  public static final ObjectSchema EXPRESSION =
      new ObjectSchema(
          "expression",
          "an expression",
          ObjectKind.DETAIL,
          required("expr", TEXT, "The condition."),
          key("type", word("sql", "df"), "SQL, or a DataFrame expression."));

  public static final ObjectSchema TOLERANCE =
      new ObjectSchema(
          "tolerance",
          "a tolerance",
          ObjectKind.DETAIL,
          key("abs", TEXT, "A number of rows."),
          key("rel", TEXT, "A fraction of the rows, from 0 to 1."));

  public static final ObjectSchema WRITER_METHOD =
      new ObjectSchema(
          "writer_method",
          "a call",
          ObjectKind.DETAIL,
          required(
              "name",
              word("partitionBy", "clusterBy", "option", "options"),
              "The method of Spark's writer."),
          key("args", new ValueSchema.ListOf(ANYTHING), "Its positional arguments."),
          key("kwargs", new ValueSchema.MapOf(ANYTHING), "Its named arguments."));

  private OptionKeys() {}
}
