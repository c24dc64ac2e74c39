package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.RunTest;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A stream that a file has stopped goes on with the option that its error names. */
@Tag("slow")
class StoppedStreamTest extends RunTest {
  private static final String NODE =
      """
      - name: t
        source: {path: in, format: csv, as_stream: true, %s reader_kwargs: {%s}}
        sinks: [{table_name: t, mode: append}]
      """;

  @Test
  void anOptionThatAnErrorAsksForIsNoEdit() throws IOException {
    save("a.csv", "name,n\nAnn,1\n");
    run("");

    save("b.csv", "name,n\nZoë,2\n");
    assertStops("", "Set encoding");
    String given = "encoding: windows-1252";
    run(given);

    save("c.csv", "name,n\nBob,3\nTotal,3\n");
    assertStops(given, "skipFooter to 1");
    given += ", skipFooter: 1";
    run(given);

    save("c.csv", "name,n\nCid,40\nTotal,40\n");
    assertStops(given, "allowOverwrites");
    given += ", allowOverwrites: true";
    run(given);

    // Each version of a file may bring a column.
    save("c.csv", "name,n,x\nCyd,4,x\nTotal,4,\n");
    run(given);
    save("c.csv", "name,n,x,y\nDan,5,x,y\nTotal,5,,\n");
    run(given);

    assertThat(rows("t", "name, x, y, _rescued_data"))
        .containsExactly(
            "Ann|null|null|null",
            "Bob|null|null|null",
            "Cid|null|null|null",
            "Cyd|x|null|null",
            "Dan|x|y|null",
            "Zoë|null|null|null");
  }

  @Test
  void aFileThatIsNotToBeReadStopsNothing() throws IOException {
    String node = NODE.formatted("schema: name STRING,", "includeExistingFiles: false");
    save("old.csv", "name\nZoë\n");
    succeed(load(node), options);
    save("new.csv", "name\nAnn\n");
    succeed(load(node), options);

    assertThat(rows("t", "name")).containsExactly("Ann");
  }

  private void save(String name, String text) throws IOException {
    Files.writeString(
        Files.createDirectories(project.folder().resolve("in")).resolve(name),
        text,
        Charset.forName("windows-1252"));
  }

  private void run(String given) {
    succeed(load(NODE.formatted("", given)), options);
    assertThat(heard).noneMatch(text -> text.contains("edited") || text.contains("refresh"));
  }

  private void assertStops(String given, String advice) {
    NodeOutcome outcome = load(NODE.formatted("", given)).run(options).node("t");
    assertThat(((NodeOutcome.Failed) outcome).error().getMessage())
        .contains(advice)
        .doesNotContain("refresh");
  }
}
