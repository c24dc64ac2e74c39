package io.sluice.run.source;

import static io.sluice.run.source.FileProject.text;
import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.frontend.PipelineLoader;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.NodeOutcome;
import io.sluice.run.RunListener;
import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LandingExampleTest {
  @TempDir private Path folder;
  private final List<String> notices = new ArrayList<>();

  @Test
  void laterFileWidensTheTableAndOnlyTheMisfitIsQuarantined() throws IOException {
    Path example = Path.of("../examples/landing");
    Files.copy(example.resolve("pipeline.yaml"), folder.resolve("pipeline.yaml"));
    for (String file : List.of("berlin.csv", "lisbon.csv", "oslo.txt")) {
      FileUtils.copyFileToDirectory(
          example.resolve("inbox/orders/" + file).toFile(),
          folder.resolve("inbox/orders").toFile());
    }
    run();
    Files.copy(example.resolve("later/paris.csv"), folder.resolve("inbox/orders/paris.csv"));
    run();

    assertThat(
            text(
                table("orders")
                    .select("order", "customer", "Unit_Price_EUR", "qty", "coupon", "file")))
        .containsExactlyInAnyOrder(
            "0001|Ana|12.50|2|null|lisbon.csv",
            "0002|Costa, Rui|8.00|1|null|lisbon.csv",
            "0003|Jürgen|4.20|3|null|berlin.csv",
            "0005|Bjørn|20.00|1|null|oslo.txt",
            "0006|Chloé|5.00|4|SPRING|paris.csv");
    assertThat(text(table("orders_quarantine").select("customer", "_rescued_data")))
        .containsExactly("Zoë|{\"Qty\":\"two\",\"@berlin.csv\"}");
    assertThat(text(table("revenue"))).hasSize(4).contains("lisbon.csv|33.00", "paris.csv|20.00");
    assertThat(notices)
        .contains("The schema gained coupon.")
        .anyMatch(notice -> notice.matches(".*berlin.csv.*a title above the header.*"));
  }

  private void run() {
    PipelineSpec pipeline =
        PipelineLoader.load(
            new LoadRequest(
                folder,
                Optional.empty(),
                Map.of(),
                Map.of(),
                folder,
                LoadRequest.Selection.NONE,
                LoadRequest.SecretSources.NONE,
                Extensions.onClassPath()),
            Map.of());
    RunResult result =
        new PipelineRunner(session(), pipeline)
            .run(
                RunOptions.defaults()
                    .listener(
                        new RunListener() {
                          @Override
                          public void noticed(String node, String text) {
                            notices.add(text);
                          }
                        }));
    assertThat(result.nodes())
        .allSatisfy(node -> assertThat(node).isInstanceOf(NodeOutcome.Done.class));
  }

  private Dataset<Row> table(String name) {
    return session()
        .read()
        .format("delta")
        .load(folder.resolve(".sluice/tables/" + name).toString());
  }
}
