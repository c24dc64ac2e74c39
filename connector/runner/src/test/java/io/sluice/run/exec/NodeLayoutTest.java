package io.sluice.run.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.run.RunTest;
import org.junit.jupiter.api.Test;

class NodeLayoutTest extends RunTest {
  private static final String NODE =
      "- {name: a, source: {data: [{id: 1, day: 1}]}, sinks: [{table_name: a%s}]}\n";

  @Test
  void partitioningThatANodeNoLongerNamesStaysUntilItsFullRefresh() {
    succeed(load(NODE.formatted(", writer_methods: [{name: partitionBy, args: [day]}]")), options);

    succeed(load(NODE.formatted("")), options);
    assertThat(table("a").<Object>detail("partitionColumns").toString()).contains("day");
    succeed(load(NODE.formatted("")), options.fullRefresh());

    assertThat(table("a").<Object>detail("partitionColumns").toString()).doesNotContain("day");
    assertThat(table("a").ids()).containsExactly(1);
  }
}
