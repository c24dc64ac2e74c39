package io.sluice.run.step;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.Transform;
import io.sluice.definition.Extensions;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FunctionStepsTest {
  /** Found by its class, or by its name once it is registered. */
  public static class Stamp implements Transform {
    @Override
    public Dataset<Row> apply(Dataset<Row> rows, Call call) {
      return rows.withColumn(call.text("column").orElse("stamp"), functions.lit(1));
    }

    @Override
    public String name() {
      return "lake.stamp";
    }
  }

  /** Has the same name. */
  public static final class Twin extends Stamp {}

  @Test
  void functionIsFoundByItsRegisteredNameOrItsClass(@TempDir Path folder) throws IOException {
    String services = "META-INF/services/" + Transform.class.getName();
    new TestPipeline(folder).write(services, Stamp.class.getName());
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
      Steps steps = new Steps(folder, new Extensions(loader, Map.of()));
      String calls =
          "- {func_name: lake.stamp}\n- {func_name: %s, func_kwargs: {column: again}}"
              .formatted(Twin.class.getName());

      assertThat(steps.apply("NARWHALS", calls, TestSpark.ids(5), TestSpark.ids()).columns())
          .containsExactly("id", "stamp", "again");
      assertThat(steps.error("NARWHALS", "- func_name: lake.stmp"))
          .contains("Did you mean 'lake.stamp'?");

      new TestPipeline(folder).write(services, Stamp.class.getName() + "\n" + Twin.class.getName());
      assertThat(
              new Steps(folder, new Extensions(loader, Map.of()))
                  .error("NARWHALS", "- func_name: lake.stamp"))
          .contains("several classes");
      new TestPipeline(folder).write(services, "no.such.Class");
      assertThat(
              new Steps(folder, new Extensions(loader, Map.of()))
                  .error("NARWHALS", "- func_name: lake.stamp"))
          .contains("pipeline.yaml:8", "no.such.Class");
    }
  }

  @Test
  void functionGetsValuesColumnsAndFrames(@TempDir Path folder) {
    List<Object> seen = new ArrayList<>();
    Transform function =
        (rows, call) -> {
          seen.addAll(call.arguments().subList(1, call.arguments().size()));
          return rows.union(call.frame(0))
              .union(call.frame("again"))
              .select((Column) call.namedArguments().get("value"));
        };
    Steps steps =
        new Steps(
            folder,
            new Extensions(
                getClass().getClassLoader(),
                Map.of("mine", function, "nothing", (rows, call) -> null)));

    Dataset<Row> rows =
        steps.apply(
            "NATIVE",
            """
            - func_name: mine
              func_args: [{sources.other}, 7, '7', 007, 1.5, true, no, ~, net (usd), {a: [1]}]
              func_kwargs: {again: {df}, value: "(F.col('id') + 1).alias('next')"}
            """,
            TestSpark.ids(1),
            TestSpark.ids(2));

    assertThat(Steps.show(rows, true)).isEqualTo("next: 2; 2; 3");
    assertThat(seen)
        .containsExactly(
            7L, "7", "007", 1.5, true, "no", null, "net (usd)", Map.of("a", List.of(1L)));
    assertThatThrownBy(
            () -> steps.apply("NATIVE", "- {func_name: mine, func_args: [x]}", rows, rows))
        .hasMessageContaining("needs a frame as item 0");
    assertThatThrownBy(() -> steps.apply("NATIVE", "- {func_name: nothing}", rows, rows))
        .hasMessageContaining("returned null");
  }
}
