package io.sluice.keys;

import static io.sluice.keys.Declared.key;
import static io.sluice.keys.Declared.required;
import static io.sluice.keys.Takes.Plain.ANYTHING;
import static io.sluice.keys.Takes.Plain.TEXT;
import static io.sluice.keys.Takes.either;
import static io.sluice.keys.Takes.object;
import static io.sluice.keys.Takes.word;

import io.sluice.spec.Expectation;
import java.util.stream.Stream;

/** The keys of the objects that an option holds as JSON, and a pipeline as YAML. */
public final class OptionKeys {
  /** Of the fixed values of a rule's key, the first is the default. */
  public static final Declared EXPECTATION =
      new Declared(
          "expectation",
          "a rule",
          Part.EXPECTATION,
          required("name", TEXT, "One that no other rule of the write has."),
          required(
              "expr", either(TEXT, object("expression")), "A SQL condition. Only TRUE passes."),
          key(
              "action",
              new Takes.Word(
                  Stream.of(Expectation.Action.values()).map(Expectation.Action::label).toList()),
              "What becomes of a row that breaks it. Default: warn."),
          key(
              "type",
              word("row", "aggregate"),
              "Whether it is about each row (the default), or the whole input."),
          key("tolerance", object("tolerance"), "How many rows may break it."));

  public static final Declared EXPRESSION =
      new Declared(
          "expression",
          "an expression",
          Part.DETAIL,
          required("expr", TEXT, "The condition."),
          key("type", word("sql", "df"), "SQL, or a DataFrame expression."));

  public static final Declared TOLERANCE =
      new Declared(
          "tolerance",
          "a tolerance",
          Part.DETAIL,
          key("abs", TEXT, "A number of rows."),
          key("rel", TEXT, "A fraction of the rows, from 0 to 1."));

  public static final Declared WRITER_METHOD =
      new Declared(
          "writer_method",
          "a call",
          Part.DETAIL,
          required(
              "name",
              word("partitionBy", "clusterBy", "option", "options"),
              "The method of Spark's writer."),
          key("args", new Takes.ListOf(ANYTHING), "Its positional arguments."),
          key("kwargs", new Takes.MapOf(ANYTHING), "Its named arguments."));

  private OptionKeys() {}
}
