package io.sluice.run.source;

import static io.sluice.run.source.FileProject.text;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class DebeziumExampleTest {
  @TempDir private Path folder;

  @Test
  void twoDeliveriesBecomeTheCustomersHistory() throws IOException {
    File example = new File("../examples/debezium");
    FileUtils.copyDirectory(
        example, folder.toFile(), file -> !file.getName().matches("\\..*|later|.*-0002.json"));
    RunProject project = new RunProject(folder);
    project.run();
    FileUtils.copyDirectory(new File(example, "later"), folder.resolve("landing").toFile());
    project.run();

    assertThat(
            text(
                project
                    .table("customers")
                    .select("id", "name", "city", "credit", "__START_AT", "__END_AT")))
        .containsExactlyInAnyOrder(
            "1|Ana|Lisbon|null|100|200",
            "1|Ana|Porto|12.5|200|null",
            "2|Bo|Oslo|null|110|210",
            "3|Cy|Austin|null|100|220",
            "3|Cy|Denver|7.25|220|null",
            "4|Di|Boston|null|120|230");
    assertThat(text(project.table("raw_changes").where("op = 'u'").select("before.city")))
        .containsExactly("Lisbon");
  }
}
