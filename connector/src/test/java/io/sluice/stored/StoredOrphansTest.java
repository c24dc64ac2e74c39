package io.sluice.stored;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.run.RunOptions;
import io.sluice.run.RunResult;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Planner;
import io.sluice.run.tables.Orphan;
import io.sluice.run.tables.TableCommands;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The oldest archive has no inventory, and its tables no provenance. */
@Tag("slow")
class StoredOrphansTest {
  @Test
  void oldestRootShowsItsOrphansAndIsHandedOverAndRenamed(@TempDir Path folder) throws IOException {
    StoredLake lake = StoredLake.unpack(StoredFormatsTest.archives().get(0), folder);
    String yaml = Files.readString(lake.project().folder().resolve("pipeline.yaml"));
    String renamed = yaml.replace("events", "bronze").replace("seed", "first");

    lake.project().write("pipeline.yaml", renamed);
    assertThat(new Planner(lake.session(), lake.spec()).orphans())
        .extracting(Orphan::name)
        .containsExactly("events", "events_quarantine", "seed");
    assertThatThrownBy(() -> change(lake, tables -> tables.rename("events", "bronze")))
        .hasMessageContaining("A replay of events_quarantine was cut short");

    lake.project().write("pipeline.yaml", yaml.replace("name: p\n", "name: q\n"));
    assertThat(lake.pipeline().run().succeeded()).isFalse();
    change(lake, tables -> tables.adopt(List.of()));
    assertThat(lake.pipeline().run().succeeded()).isTrue();
    lake.project().write("pipeline.yaml", renamed.replace("name: p\n", "name: q\n"));
    change(lake, tables -> tables.rename("events", "bronze"));
    change(lake, tables -> tables.rename("seed", "first"));
    lake.land(2, "id\n3\n");
    RunResult result = lake.pipeline().run();

    assertThat(result.succeeded()).as("%s", result).isTrue();
    assertThat(TestTable.local(lake.project().table("bronze")).ids()).containsExactly(1, 2, 3);
    assertThat(TestTable.local(lake.project().table("bronze_quarantine")).ids()).containsExactly(9);
    assertThat(TestTable.local(lake.project().table("first")).ids()).containsExactly(7);
  }

  private static void change(StoredLake lake, Consumer<TableCommands> command) throws IOException {
    new PipelineRunner(lake.session(), lake.spec())
        .changeTables("test", RunOptions.defaults(), command);
  }
}
