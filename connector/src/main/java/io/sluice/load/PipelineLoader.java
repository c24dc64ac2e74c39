package io.sluice.load;

import io.sluice.spec.Graph;
import io.sluice.spec.PipelineSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads and checks a pipeline's YAML. It writes nothing and needs no Spark. */
public final class PipelineLoader {
  private static final String DEPLOYMENT = "Remove it: it only matters to a deployment.";
  private static final Fields.Keys KEYS =
      new Fields.Keys(
          "the pipeline",
          List.of("name", "nodes", "variables"),
          Map.of(
              "root_path", "Remove it, and choose the root with --root.",
              "resources", "Put one pipeline of the stack in a file of its own.",
              "orchestrator", DEPLOYMENT,
              "dependencies", DEPLOYMENT,
              "imports", DEPLOYMENT,
              "resource_options", DEPLOYMENT,
              "databricks_data_profiling_config", DEPLOYMENT));

  private final Problems problems = new Problems();
  private final LoadRequest request;

  private PipelineLoader(LoadRequest request) {
    this.request = request;
  }

  /**
   * The pipeline, ready to run.
   *
   * @throws DefinitionException with every error that it has
   */
  public static PipelineSpec load(LoadRequest request) {
    return new PipelineLoader(request).load();
  }

  private PipelineSpec load() {
    return Definition.read(request, problems)
        .flatMap(
            definition ->
                Fields.of(definition.pipeline(), KEYS, problems)
                    .map(pipeline -> parse(pipeline, definition.folder())))
        .filter(pipeline -> problems.count() == 0)
        .orElseThrow(problems::toException);
  }

  private PipelineSpec parse(Fields pipeline, Path folder) {
    String name =
        pipeline
            .requiredText("name", "Add one: it is part of each writer's id.")
            .map(Yaml.Text::text)
            .orElse("(no name)");
    PipelineSpec.Root root =
        new PipelineSpec.Root(
            request
                .root()
                .map(given -> request.workingDirectory().resolve(given).normalize())
                .orElse(folder.resolve(".sluice")));
    LoadContext context =
        new LoadContext(
            name,
            new Places(folder, request.workingDirectory(), problems),
            new Warehouse(root.tables(), problems),
            problems);

    pipeline.required("nodes", "List at least one.");
    List<NodeParser> parsers =
        pipeline.items("nodes").stream()
            .flatMap(node -> Fields.of(node, NodeParser.KEYS, problems).stream())
            .map(node -> new NodeParser(node, context))
            .toList();
    WrittenTables tables = new WrittenTables(problems);
    parsers.forEach(parser -> parser.addWritesTo(tables));
    Set<String> written = tables.identities();
    List<NodeParser.Parsed> nodes = parsers.stream().map(parser -> parser.parse(written)).toList();
    Graph graph = new GraphBuilder(tables, problems).build(nodes);
    return new PipelineSpec(
        name, root, nodes.stream().map(NodeParser.Parsed::spec).toList(), graph);
  }
}
