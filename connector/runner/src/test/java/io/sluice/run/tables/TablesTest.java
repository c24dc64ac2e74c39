package io.sluice.run.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.run.NodeOutcome;
import io.sluice.run.Pipeline;
import io.sluice.run.RunTest;
import io.sluice.run.command.PipelineRunner;
import io.sluice.run.command.Planner;
import io.sluice.run.state.RunState;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.spark.sql.Encoders;

/** A project whose pipelines share a root. */
abstract class TablesTest extends RunTest {
  Pipeline load(String name, String nodes) {
    project.write(
        "pipeline.yaml", "name: %s\nnodes:\n%s".formatted(name, nodes.replace("$inbox", INBOX)));
    return Pipeline.load(session, project.folder(), loading);
  }

  void receive(long... ids) {
    session
        .createDataset(Arrays.stream(ids).boxed().toList(), Encoders.LONG())
        .toDF("id")
        .coalesce(1)
        .write()
        .format("pipeline")
        .mode("append")
        .save(project.folder().resolve("inbox").toString());
  }

  /** Gives what the command said. */
  List<String> change(Pipeline pipeline, Consumer<TableCommands> command) {
    heard.clear();
    new PipelineRunner(session, specOf(pipeline)).changeTables("test", options, command);
    return List.copyOf(heard);
  }

  List<String> drop(Pipeline pipeline, String... names) {
    return change(pipeline, tables -> tables.drop(List.of(names), Optional.empty()));
  }

  List<String> release(Pipeline pipeline, String... names) {
    return change(pipeline, tables -> tables.release(List.of(names), Optional.empty()));
  }

  List<String> adopt(Pipeline pipeline, String... names) {
    return change(pipeline, tables -> tables.adopt(List.of(names)));
  }

  List<String> rename(Pipeline pipeline, String from, String to) {
    return change(pipeline, tables -> tables.rename(from, to));
  }

  List<String> orphansOf(Pipeline pipeline) {
    return new Planner(session, specOf(pipeline)).orphans().stream().map(Orphan::name).toList();
  }

  /** By node, the errors of a run that must stop with no file of a table or checkpoint changed. */
  Map<String, PipelineException> stopsOf(Pipeline pipeline) {
    List<String> before = storedFiles();
    heard.clear();
    Map<String, PipelineException> errors = new TreeMap<>();
    for (NodeOutcome outcome : pipeline.run(options).nodes()) {
      if (outcome instanceof NodeOutcome.Failed failed) {
        errors.put(failed.node(), failed.error());
      }
    }
    assertThat(storedFiles()).isEqualTo(before);
    return errors;
  }

  void assertRefused(ErrorCode code, String text, Runnable command) {
    List<String> before = storedFiles();
    assertThatThrownBy(command::run).hasMessageContaining(code.name()).hasMessageContaining(text);
    assertThat(storedFiles()).isEqualTo(before);
  }

  /** As in a root from before the inventory. */
  void forgetInventory(Pipeline pipeline) {
    assertThat(RunState.fileOf(specOf(pipeline), ".tables").toFile().delete()).isTrue();
  }
}
