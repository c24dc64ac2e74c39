package io.sluice.run.event;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestPipeline;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventJournalTest {
  @Test
  void killedUpdatesEventsAreReadAndThenCommittedOnce(@TempDir Path folder) throws IOException {
    PipelineSpec pipeline =
        new TestPipeline(folder).withNodes("- {name: a, source: {table_name: s}}");
    try (EventTable table =
        new EventTable(TestSpark.session(), pipeline, "killed", Assertions::fail)) {
      table.add(event("killed", 1));

      EventReader early = new EventReader(TestSpark.session(), pipeline);
      assertThat(early.isLive("killed")).isTrue();
      assertThat(early.starts()).containsExactly(event("killed", 1));
    }
    // What a process leaves that dies in mid-line, before it has cleared a committed event.
    try (EventJournal journal = EventJournal.open(pipeline, "killed")) {
      journal.keep(List.of(event("killed", 1), event("killed", 2)));
    }
    Files.writeString(
        EventJournal.filesOf(pipeline).get(0), "{\"id\":\"to", StandardOpenOption.APPEND);

    EventReader reader = new EventReader(TestSpark.session(), pipeline);
    List<LoggedEvent> events = new ArrayList<>();
    reader.forEach(Set.of("killed"), events::add);
    assertThat(reader.isLive("killed")).isFalse();
    assertThat(events).containsExactly(event("killed", 1), event("killed", 2));

    new EventTable(TestSpark.session(), pipeline, "next", Assertions::fail).close();
    assertThat(TestTable.local(pipeline.root().eventLog()).rows("id"))
        .containsExactly("killed1", "killed2");
    assertThat(EventJournal.filesOf(pipeline)).isEmpty();
  }

  private static LoggedEvent event(String update, long sequence) {
    return new LoggedEvent(
        update + sequence,
        sequence,
        new EventOrigin("id", "p", update, null, null, null),
        1_700_000_000_000_001L,
        sequence == 1 ? "create_update" : "update_progress",
        "ERROR",
        "two\nlines",
        "{}",
        sequence == 1 ? null : new LoggedFailure("E", "[QUERY_FAILED] No.", "QUERY_FAILED"));
  }
}
