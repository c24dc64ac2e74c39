package io.sluice.load;

import io.sluice.spec.Graph;
import io.sluice.spec.Location;
import io.sluice.spec.PipelineSpec;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

  /**
   * What to load, and all that the result depends on besides the file.
   *
   * @param pipeline a YAML file, or a folder with a {@code pipeline.yaml}
   * @param root by default {@code .sluice} in the pipeline's folder
   * @param variables those of the command line
   * @param workingDirectory absolute; where a relative pipeline or root starts
   */
  public record Request(
      Path pipeline,
      Optional<Path> root,
      Map<String, String> variables,
      Map<String, String> environment,
      Path workingDirectory) {

    /** Leaves out the variables and the environment, which may hold secrets. */
    @Override
    public String toString() {
      return pipeline.toString();
    }
  }

  private final Problems problems = new Problems();
  private final Request request;
  private final Path shownFile;
  private final Path file;

  private PipelineLoader(Request request) {
    this.request = request;
    boolean isFolder = Files.isDirectory(request.workingDirectory().resolve(request.pipeline()));
    this.shownFile = isFolder ? request.pipeline().resolve("pipeline.yaml") : request.pipeline();
    this.file = request.workingDirectory().resolve(shownFile);
  }

  /**
   * The pipeline, ready to run.
   *
   * @throws DefinitionException with every error that it has
   */
  public static PipelineSpec load(Request request) {
    return new PipelineLoader(request).load();
  }

  private PipelineSpec load() {
    Location whole = new Location(shownFile.toString(), 0);
    try {
      Yaml document = new YamlReader(whole.file(), problems).read(Files.readString(file));
      Path folder = file.resolveSibling(".").toRealPath();
      Yaml expanded =
          new Variables(request.variables(), request.environment(), problems).expand(document);
      return Fields.of(expanded, KEYS, problems)
          .map(pipeline -> parse(pipeline, folder))
          .filter(pipeline -> problems.count() == 0)
          .orElseThrow(problems::toException);
    } catch (NoSuchFileException missing) {
      problems.invalid(
          whole, "there is no such file", "Name a YAML file, or a folder with a pipeline.yaml.");
    } catch (CharacterCodingException notText) {
      problems.invalid(whole, "the file is not UTF-8 text", "Save it as UTF-8.");
    } catch (IOException unreadable) {
      problems.invalid(whole, "the file cannot be read: " + unreadable, "Check its permissions.");
    }
    throw problems.toException();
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
