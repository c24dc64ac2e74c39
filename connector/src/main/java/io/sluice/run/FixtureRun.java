package io.sluice.run;

import io.sluice.PipelineSink;
import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.bridge.Expressions;
import io.sluice.bridge.FileSchemas;
import io.sluice.bridge.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.spec.Fixture;
import io.sluice.spec.InlineData;
import io.sluice.spec.Location;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.NodeWrite;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SourceSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Runs one fixture's node into scratch sinks, and holds what they get against what it expects. */
final class FixtureRun {
  private static final String REMEDY =
      "Check the node's sources, steps and rules, and the rows that it is given.";
  private static final int MOST_RESTARTS = 100;

  private final List<Finding> findings = new ArrayList<>();
  private final List<GivenRows> inputs = new ArrayList<>();
  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final Fixture fixture;
  private final NodeSpec node;
  private final Path folder;
  private final ScratchSinks sinks;
  private final Consumer<String> notices;
  private WriteResult counts = WriteResult.NOTHING;
  private StructType written = new StructType();

  FixtureRun(
      SparkSession base,
      PipelineSpec pipeline,
      Fixture fixture,
      Path folder,
      Consumer<String> notices) {
    this.pipeline = pipeline;
    this.fixture = fixture;
    this.node = pipeline.node(fixture.node());
    this.session = SealedFrames.open(base, pipeline, node);
    this.folder = folder;
    this.sinks = new ScratchSinks(session, node, folder);
    this.notices = notices;
  }

  /**
   * None if all is as expected.
   *
   * @throws FixtureMistake if it cannot be run
   */
  List<Finding> run(KnownColumns known) throws IOException {
    for (Fixture.Input input : fixture.inputs()) {
      inputs.add(new GivenRows(session, input, known, inputIn(folder, inputs.size())));
    }
    Optional<StructType> columns = fixture.expected().schema().map(FixtureValues::schema);
    try {
      for (int run = 0; run < fixture.runs(); run++) {
        for (GivenRows input : inputs) {
          input.advanceTo(run);
        }
        runOnce(run == 0);
      }
    } catch (NodeFailure failure) {
      FixtureMistake mistake = ExceptionUtils.throwableOfType(failure, FixtureMistake.class);
      if (mistake != null) {
        throw mistake;
      }
      judge(failure);
      return findings;
    } catch (NoRowsYet none) {
      throw new FixtureMistake(
          fixture.location(),
          ErrorCode.SOURCE_FAILED,
          "the source has no columns yet: " + none.getMessage(),
          "Give it a file with rows.");
    }
    judge(columns);
    return findings;
  }

  static Path inputIn(Path folder, int position) {
    return folder.resolve("input-" + position);
  }

  private void runOnce(boolean isFirst) {
    for (NodeWrite write : node.writes()) {
      if (isFirst || !write.first().once()) {
        WriteResult result =
            write(write.first().location(), () -> sinks.of(write), sinks.checkpoint(write));
        if (write.sinks().contains(fixture.sink().orElse(node.sinks().get(0)))) {
          counts = counts.plus(result);
        }
      }
    }
    if (fixture.sink().isEmpty()) {
      WriteResult result = writeWithoutSink();
      counts = node.writes().isEmpty() ? counts.plus(result) : counts;
    }
  }

  /** Its readers choose the output mode, so a stream that cannot append is read as a batch is. */
  private WriteResult writeWithoutSink() {
    if (node.isStream()) {
      Optional<String> checkpoint = Optional.of(folder.resolve("checkpoint").toString());
      try {
        return write(node.location(), () -> sinks.ofNode(checkpoint), checkpoint);
      } catch (NodeFailure failure) {
        if (!failure.error().problem().contains("STREAMING_OUTPUT_MODE")) {
          throw failure;
        }
      }
    }
    return write(node.location(), () -> sinks.ofNode(Optional.empty()), Optional.empty());
  }

  private WriteResult write(
      Location location, Supplier<PipelineSink> sink, Optional<String> checkpoint) {
    for (int restarts = 0; ; restarts++) {
      try {
        return NodeFailure.at(
            location, ErrorCode.QUERY_FAILED, REMEDY, () -> sink.get().write(compute(checkpoint)));
      } catch (NodeFailure failure) {
        if (!FileSources.needsRestart(failure) || restarts == MOST_RESTARTS) {
          throw failure;
        }
      }
    }
  }

  private Dataset<Row> compute(Optional<String> checkpoint) {
    Dataset<Row> rows =
        new SealedFrames(session, pipeline, notices)
            .compute(
                node, NodeFrames.Request.of(checkpoint, checkpoint.isPresent()), this::standIn);
    if (checkpoint.isPresent() == node.isStream()) {
      NodeChecks.check(pipeline, node, rows);
    }
    Dataset<Row> stored = Intervals.stored(node, rows, notice -> {});
    written = stored.schema();
    return stored;
  }

  private Dataset<Row> standIn(SourceSpec.Origin origin, SourceContext context) {
    Optional<GivenRows> given =
        inputs.stream()
            .filter(input -> input.isFor(origin))
            .findFirst()
            .or(() -> inputs.stream().filter(input -> input.readsSameAs(origin)).findFirst());
    if (given.isPresent()) {
      return given.get().read(origin, context);
    }
    if (origin instanceof InlineData data) {
      return ExternalReader.read(data, context);
    }
    String name =
        origin instanceof SourceSpec.Table table
            ? pipeline.names().shown(table.path())
            : origin.toString();
    throw new FixtureMistake(
        fixture.location(),
        ErrorCode.DEFINITION_INVALID,
        "node '%s' reads '%s', which is not given".formatted(node.name(), name),
        "A fixture reads nothing real. Add its rows under given, or [] for none.");
  }

  private void judge(NodeFailure failure) {
    Optional<Fixture.Text> wanted = fixture.expected().error();
    String message =
        new ScratchNames(pipeline, fixture, sinks)
            .shown(String.valueOf(failure.error().getMessage()));
    if (wanted.isEmpty()) {
      report(failure.location(), "node '%s' failed: %s".formatted(node.name(), message));
    } else if (!message.contains(wanted.get().value())) {
      report(
          wanted.get().location(),
          "expected an error with '%s', but it is: %s".formatted(wanted.get().value(), message));
    }
  }

  private void judge(Optional<StructType> columns) {
    Fixture.Expected expected = fixture.expected();
    expected
        .error()
        .ifPresent(
            error ->
                report(
                    error.location(),
                    "expected an error with '%s', but the node succeeded"
                        .formatted(error.value())));
    if (columns.isPresent() || expected.rows().isPresent()) {
      Dataset<Row> rows = Intervals.restored(sinks.rows(fixture.sink(), written));
      String actual = describe(rows.schema());
      columns
          .map(FixtureRun::describe)
          .filter(wanted -> !wanted.equalsIgnoreCase(actual))
          .ifPresent(
              wanted ->
                  report(
                      expected.schema().orElseThrow().location(),
                      "expected the columns %s, but they are %s".formatted(wanted, actual)));
      expected.rows().ifPresent(wanted -> compare("the output", wanted, rows));
    }
    expected
        .quarantined()
        .ifPresent(
            wanted ->
                compare(
                    "the quarantine",
                    wanted,
                    Intervals.restored(sinks.rejects(fixture.sink(), written))));
    expected.dropped().ifPresent(wanted -> compare("dropped rows", wanted, counts.rowsDropped()));
    expected
        .violations()
        .forEach(
            (rule, wanted) ->
                compare(
                    "rows that break '%s'".formatted(rule),
                    wanted,
                    counts.expectations().stream()
                        .filter(result -> result.name().equals(rule))
                        .mapToLong(ExpectationResult::failed)
                        .sum()));
  }

  private void compare(String what, Fixture.Count wanted, long actual) {
    if (wanted.rows() != actual) {
      report(
          wanted.location(), "%s: expected %d, but got %d".formatted(what, wanted.rows(), actual));
    }
  }

  private void compare(String what, Fixture.Rows wanted, Dataset<Row> actual) {
    StructType compared;
    List<Row> expected;
    try {
      List<StructField> named = FixtureValues.fieldsOf(wanted, actual.schema(), what, "");
      // With no rows expected, the diff shows all that there is.
      compared =
          wanted.values().isEmpty()
              ? actual.schema()
              : new StructType(named.toArray(StructField[]::new));
      expected =
          FixtureValues.frame(session, wanted.values(), compared, "Correct the value, or the node.")
              .collectAsList();
    } catch (
        FixtureMistake unfit) { // The node may have changed, so this is no mistake of the fixture.
      findings.add(new Finding(String.valueOf(unfit.getMessage()), Optional.empty()));
      return;
    }
    List<String> names = List.of(compared.fieldNames());
    List<Row> rows =
        actual
            .select(names.stream().map(Expressions::column).toArray(Column[]::new))
            .collectAsList();
    RowDiff.of(names, expected, rows, ZoneId.of(Sessions.timeZone(session), ZoneId.SHORT_IDS))
        .ifPresent(
            diff ->
                findings.add(
                    new Finding(
                        "%s: rows of %s: %d missing (-), %d unexpected (+), %d as expected"
                            .formatted(
                                wanted.location(),
                                what,
                                diff.count(true),
                                diff.count(false),
                                diff.matched()),
                        Optional.of(diff))));
  }

  private void report(Location location, String message) {
    findings.add(new Finding(location + ": " + message, Optional.empty()));
  }

  private static String describe(StructType schema) {
    return Stream.of(FileSchemas.readable(schema).fields())
        .map(field -> field.name() + " " + field.dataType().catalogString())
        .collect(Collectors.joining(", ", "(", ")"));
  }
}
