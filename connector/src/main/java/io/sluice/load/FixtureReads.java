package io.sluice.load;

import io.sluice.spec.FileSource;
import io.sluice.spec.Fixture;
import io.sluice.spec.InlineData;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import io.sluice.spec.SourceSpec;
import io.sluice.spec.SqlStep;
import io.sluice.spec.Step;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Finds what a node reads, and the names under which a fixture can give each of those. */
final class FixtureReads {
  private static final Pattern QUERY =
      Pattern.compile("(?is)[\\s(]*(select|with|from|table|values)\\b.*");
  private static final Pattern CHANGE =
      Pattern.compile("(?i)\\b(insert\\s+(into|overwrite)|merge\\s+into)\\b");

  /** The sources of DLT and Plumber get such names, which their user has never seen. */
  private static final Pattern GENERATED = Pattern.compile("input_?\\d+");

  private final List<Read> reads = new ArrayList<>();
  private final PipelineSpec pipeline;
  private final NodeSpec node;

  /**
   * One place where the node reads.
   *
   * @param names the first is the one that messages use, and an earlier one wins
   * @param isNeeded false for inline data, and in a statement that a fixture leaves out
   */
  record Read(SourceSpec.Origin origin, List<String> names, boolean isStream, boolean isNeeded) {}

  private FixtureReads(PipelineSpec pipeline, NodeSpec node) {
    this.pipeline = pipeline;
    this.node = node;
  }

  static List<Read> of(PipelineSpec pipeline, NodeSpec node) {
    FixtureReads all = new FixtureReads(pipeline, node);
    node.sources().forEach(all::add);
    node.steps().forEach(all::add);
    return all.reads;
  }

  private void add(SourceSpec source) {
    if (source.origin() instanceof SourceSpec.Query query) {
      add(query.sql());
      return;
    }
    List<String> names = new ArrayList<>();
    source.name().ifPresent(name -> names.addAll(List.of(name, "sources." + name)));
    int ofSource = names.size();
    List<String> own = namesOf(source.origin());
    List<String> first = source.equals(node.sources().get(0)) ? List.of("source", "df") : List.of();
    boolean hasName = Fixture.identity(source.origin()).isPresent();
    names.addAll(hasName ? own : first);
    names.addAll(hasName ? first : own);
    if (source.name().filter(GENERATED.asMatchPredicate()).isPresent()) {
      Collections.rotate(names, -ofSource);
    }
    if (!names.isEmpty()) {
      reads.add(
          new Read(
              source.origin(), names, source.isStream(), !(source.origin() instanceof InlineData)));
    }
  }

  private void add(Step step) {
    for (Step.Input input : step.inputs()) {
      if (input instanceof Step.Node other) {
        SourceSpec.Origin origin = new SourceSpec.NodeOutput(other.name(), Map.of(), false);
        reads.add(new Read(origin, namesOf(origin), false, true));
      }
    }
    if (!(step instanceof SqlStep sql)) {
      return;
    }
    List<SqlTables.Mention> tables = SqlTables.in(sql.statements());
    for (String statement : sql.statements()) {
      String mask = SqlMask.of(statement);
      boolean isNeeded =
          SqlTables.createdView(statement).isPresent()
              || (QUERY.matcher(mask).matches() && !CHANGE.matcher(mask).find());
      SqlTables.in(statement).stream()
          .filter(tables::contains)
          .forEach(table -> add(table, isNeeded));
    }
  }

  private void add(SqlTables.Mention table, boolean isNeeded) {
    pipeline
        .names()
        .find(table.name(), node.name())
        .ifPresent(
            origin -> {
              String last = table.name().get(table.name().size() - 1);
              List<String> names = new ArrayList<>();
              names.add(last.contains("/") ? last : String.join(".", table.name()));
              names.addAll(namesOf(origin));
              reads.add(new Read(origin, names, table.isStream(), isNeeded));
            });
  }

  private List<String> namesOf(SourceSpec.Origin origin) {
    List<String> names = new ArrayList<>();
    if (origin instanceof SourceSpec.NodeOutput output) {
      names.addAll(List.of(output.node(), "nodes." + output.node()));
      names.add(
          output.node().replaceFirst("^[^.]+\\.", "")); // A Plumber view, without its pipeline.
      pipeline
          .node(output.node())
          .primarySink()
          .ifPresent(sink -> names.add(shown(sink.spec().target().path())));
    } else if (origin instanceof SourceSpec.Table table) {
      names.add(table.name().isEmpty() ? shown(table.path()) : String.join(".", table.name()));
      names.add(shown(table.path()));
      pipeline.nodes().stream()
          .filter(
              writer ->
                  writer
                      .primarySink()
                      .filter(sink -> sink.spec().target().path().equals(table.path()))
                      .isPresent())
          .forEach(writer -> names.add(writer.name()));
    } else if (origin instanceof FileSource files) {
      names.add(shown(files.path()));
    }
    return names;
  }

  private String shown(String path) {
    return pipeline.names().shown(path).replaceFirst("^\\./", "");
  }
}
