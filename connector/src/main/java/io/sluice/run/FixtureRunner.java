package io.sluice.run;

import io.sluice.error.DefinitionException;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.load.Availability;
import io.sluice.spec.Fixture;
import io.sluice.spec.InlineData;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SourceSpec;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

/**
 * Runs fixtures. All that it stores lies under the pipeline's root, which must be a scratch one.
 */
public final class FixtureRunner {
  private final SparkSession session;
  private final PipelineSpec pipeline;
  private final KnownColumns known;
  private int started;

  public FixtureRunner(SparkSession session, PipelineSpec pipeline) {
    this.session = session;
    this.pipeline = pipeline;
    this.known = new KnownColumns(session, pipeline, pipeline.root().folder());
  }

  /** The pipeline as far as these fixtures run it, so that no other connector is asked for. */
  public static PipelineSpec needs(PipelineSpec pipeline, List<Fixture> fixtures) {
    Set<SourceSpec.Origin> readers = new HashSet<>();
    fixtures.stream()
        .flatMap(fixture -> fixture.inputs().stream())
        .filter(input -> !input.files().isEmpty())
        .forEach(input -> readers.addAll(input.reads()));
    Map<String, NodeSpec> nodes = new LinkedHashMap<>();
    for (Fixture fixture : fixtures) {
      NodeSpec node = pipeline.node(fixture.node());
      List<SourceSpec> sources =
          node.sources().stream()
              .map(
                  source ->
                      source.origin() instanceof SourceSpec.Query
                              || readers.contains(source.origin())
                          ? source
                          : new SourceSpec(
                              source.name(),
                              source.location(),
                              new InlineData(List.of(), ""),
                              false,
                              source.shaping()))
              .toList();
      nodes.put(
          node.name(),
          new NodeSpec(
              node.name(),
              node.location(),
              sources,
              node.steps(),
              node.rules(),
              List.of(),
              List.of(),
              node.labels(),
              node.handling()));
    }
    return new PipelineSpec(
        pipeline.name(),
        pipeline.root(),
        nodes,
        pipeline.graph(),
        pipeline.lineage(),
        pipeline.names(),
        pipeline.selects(),
        pipeline.configuration(),
        pipeline.notices(),
        pipeline.secrets());
  }

  public FixtureResult run(Fixture fixture) {
    long start = System.nanoTime();
    Path folder = pipeline.root().folder().resolve("fixture-" + started++);
    Set<String> notices = new LinkedHashSet<>();
    List<Finding> findings;
    FixtureStatus status = FixtureStatus.INVALID;
    try {
      Availability.check(
          pipeline,
          pipeline.node(fixture.node()).handling().unavailable().isPresent()
              ? List.of(fixture.node())
              : List.of());
      Files.createDirectories(folder);
      findings = new FixtureRun(session, pipeline, fixture, folder, notices::add).run(known);
      status = findings.isEmpty() ? FixtureStatus.PASSED : FixtureStatus.FAILED;
    } catch (FixtureMistake | DefinitionException mistake) {
      findings = List.of(new Finding(String.valueOf(mistake.getMessage()), Optional.empty()));
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      PipelineException error =
          Failures.explain(
              failure,
              ErrorCode.QUERY_FAILED,
              "Check the fixture's values, and the node's configuration.");
      findings =
          List.of(new Finding(fixture.location() + ": " + error.getMessage(), Optional.empty()));
    }
    ScratchNames names =
        new ScratchNames(
            pipeline, fixture, new ScratchSinks(session, pipeline.node(fixture.node()), folder));
    return new FixtureResult(
        fixture,
        status,
        findings.stream()
            .map(
                finding ->
                    new Finding(
                        names.shown(finding.message()),
                        finding.rows().map(rows -> rows.hiding(pipeline.secrets()))))
            .toList(),
        notices.stream().map(names::shown).toList(),
        Duration.ofNanos(System.nanoTime() - start));
  }
}
