package io.sluice.run.step;

import io.sluice.api.CustomWriter;
import io.sluice.catalyst.Expressions;
import io.sluice.name.Names;
import io.sluice.pipeline.BuiltInStep;
import io.sluice.pipeline.NodeSink;
import io.sluice.spec.BuiltInWriter;
import io.sluice.spec.CustomWriterSpec;
import io.sluice.spec.SinkOptions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The runner's code for each built-in step and writer. */
public final class BuiltIns {
  private static final String CLASS =
      SinkOptions.CUSTOM_WRITER_ARGUMENT.keyFor(BuiltInWriter.CLASS_ARGUMENT);

  private BuiltIns() {}

  static Dataset<Row> apply(SparkSession session, BuiltInStep step, Dataset<Row> rows) {
    if (step instanceof BuiltInStep.ReadFixes fixes) {
      return DeadLetters.fixes(session, fixes, rows);
    }
    if (step instanceof BuiltInStep.AddRecycled recycled) {
      return DeadLetters.withRecycled(session, recycled, rows);
    }
    return keep((BuiltInStep.KeepColumns) step, rows);
  }

  /** The sink's own options, and the class of its writer if that is built in. */
  public static Map<String, String> optionsOf(NodeSink sink) {
    Map<String, String> options = Names.ignoringCase(sink.options());
    sink.spec()
        .customWriter()
        .flatMap(CustomWriterSpec::builtIn)
        .ifPresent(writer -> options.put(CLASS, classOf(writer)));
    sink.code()
        .map(FunctionWriter::ticketOf)
        .ifPresent(
            ticket ->
                options.put(
                    SinkOptions.CUSTOM_WRITER_ARGUMENT.keyFor(FunctionWriter.TICKET), ticket));
    return options;
  }

  static Map<String, String> optionsOf(BuiltInWriter writer) {
    return Map.of(SinkOptions.CUSTOM_WRITER.key(), writer.id(), CLASS, classOf(writer));
  }

  private static String classOf(BuiltInWriter writer) {
    Class<? extends CustomWriter> type =
        switch (writer) {
          case DISCARD -> DiscardingWriter.class;
          case DEAD_LETTERS -> DeadLetters.Rejected.class;
          case OUTBOX -> DeadLetters.Outbox.class;
          case FUNCTION -> FunctionWriter.class;
        };
    return type.getName();
  }

  private static Dataset<Row> keep(BuiltInStep.KeepColumns kept, Dataset<Row> rows) {
    Set<String> further = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    further.addAll(List.of(rows.columns()));
    kept.required().forEach(further::remove);
    Stream<String> optional = kept.optional().stream().filter(further::contains);
    return rows.select(Expressions.columns(Stream.concat(kept.required().stream(), optional)));
  }
}
