package io.sluice.run.step;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.Sluice;
import io.sluice.api.CustomWriter;
import io.sluice.api.WriteResult;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.NodeSpec;
import io.sluice.spec.BuiltInWriter;
import io.sluice.spec.Expectation;
import io.sluice.spec.SinkOptions;
import io.sluice.stored.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The sink of a node that stores nothing, but has rules: a write is what counts them. */
public final class DiscardingWriter implements CustomWriter {
  public static boolean isAt(NodeSink sink) {
    return sink.spec()
        .customWriter()
        .filter(writer -> writer.is(BuiltInWriter.DISCARD))
        .isPresent();
  }

  /** What a node's rules would do with a batch. It stores nothing, so rejects count as dropped. */
  public static Optional<WriteResult> judge(NodeSpec node, Dataset<Row> rows) {
    if (node.rules().isEmpty() || rows.isStreaming()) {
      return Optional.empty();
    }
    Map<String, String> options = new HashMap<>(BuiltIns.optionsOf(BuiltInWriter.DISCARD));
    options.put(SinkOptions.EXPECTATIONS.key(), rulesOf(node));
    return Optional.of(Sluice.sink(rows.sparkSession(), options).write(rows));
  }

  /** The option {@code expectations} for a write that keeps no rejects. */
  public static String rulesOf(NodeSpec node) {
    ArrayNode rules = Json.array();
    for (Expectation rule : node.rules()) {
      Expectation.Action action =
          rule.action() == Expectation.Action.QUARANTINE ? Expectation.Action.DROP : rule.action();
      ObjectNode json = rules.addObject().put("name", rule.name()).put("type", rule.type().name());
      json.put("action", action.label());
      json.putObject("expr").put("expr", rule.sql()).put("type", "sql");
      if (rule.tolerance() instanceof Expectation.Tolerance.Fraction part) {
        json.putObject("tolerance").put("rel", part.fraction());
      } else {
        json.putObject("tolerance")
            .put("abs", ((Expectation.Tolerance.Rows) rule.tolerance()).rows());
      }
    }
    return rules.toString();
  }

  @Override
  public void write(Dataset<Row> rows, Context context) {}
}
