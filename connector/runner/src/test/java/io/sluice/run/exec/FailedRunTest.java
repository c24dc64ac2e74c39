package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.NodeOutcome;
import io.sluice.run.RunResult;
import io.sluice.run.RunTest;
import io.sluice.testing.TestTable;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Nodes that append, beside one that fails. */
abstract class FailedRunTest extends RunTest {
  static final String FILES = "{path: in, format: jsonl, schema: id INT}";
  static final String A = node("a", FILES, "SELECT * FROM {df}");
  static final String BROKEN = "- {name: x, source: {path: absent, format: csv}}\n";

  static String node(String name, String source, String query) {
    return "- {name: %1$s, source: %2$s, transformer: {nodes: [{expr: \"%3$s\"}]}, sinks: [{table_name: %1$s, format: parquet, mode: append}]}\n"
        .formatted(name, source, query);
  }

  static String reader(String name, String query) {
    return node(name, "{node_name: a}", query);
  }

  void arrive(String file, int... ids) {
    project.write(
        "in/%s.json".formatted(file),
        IntStream.of(ids).mapToObj("{\"id\": %d}\n"::formatted).collect(Collectors.joining()));
  }

  RunResult fail(String nodes, String... failing) {
    heard.clear();
    RunResult result = load(nodes).run(options);
    assertThat(result.nodes().stream().filter(NodeOutcome.Failed.class::isInstance))
        .as("%s", result)
        .map(NodeOutcome::node)
        .containsExactlyInAnyOrder(failing);
    return result;
  }

  List<Integer> ids(String table) {
    return TestTable.text(session.read().parquet(project.table(table).toString()).select("id"))
        .stream()
        .map(Integer::valueOf)
        .toList();
  }
}
