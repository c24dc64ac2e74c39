package io.sluice.spec;

import static io.sluice.spec.OptionTrait.FIXTURE_TARGET;
import static io.sluice.spec.OptionTrait.OWN_WRITER;

/** The options that declare a target's columns. */
public final class SchemaOptions {
  public static final Option<String> DEFINITION =
      Option.ofText("schema_definition", "DDL or Spark's schema JSON")
          .defaultingTo("the input's")
          .describedAs("The schema that a new table gets. Input is cast to these types.")
          .with(OWN_WRITER);

  public static final Option<StoreAssignment> STORE_ASSIGNMENT =
      Option.ofEnum("store_assignment", StoreAssignment.class)
          .withDefault(StoreAssignment.EXACT)
          .describedAs(
              "`exact` fails the write if that cast would change a value."
                  + " [`ansi`](writing.md#schema) rounds, and is what SQL's `INSERT` uses.")
          .with(OWN_WRITER, FIXTURE_TARGET);

  private SchemaOptions() {}
}
