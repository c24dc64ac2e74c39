package io.sluice.run;

import io.sluice.definition.Extensions;
import io.sluice.definition.LoadRequest;
import io.sluice.error.DefinitionException;
import io.sluice.frontend.CodeDefinition;
import io.sluice.spec.MergeOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;

/**
 * Declares a pipeline in code. Nodes may come in any order; {@link #build} reports all errors
 * together.
 */
public final class PipelineBuilder {
  private final List<NodeBuilder> nodes = new ArrayList<>();
  private final Map<String, Object> code = new HashMap<>();
  private final String name;
  private final Path root;

  PipelineBuilder(String name, Path root) {
    this.name = name;
    this.root = root.toAbsolutePath();
  }

  /**
   * A node that stores nothing. Each reader computes it, and after a run it is {@code live.<name>}.
   */
  public NodeBuilder view(String view) {
    return add(view, NodeBuilder.Kind.VIEW, "pipeline_view_name");
  }

  /** A table that each run computes anew. The name may be dotted, and is the node's too. */
  public NodeBuilder table(String table) {
    return add(table, NodeBuilder.Kind.TABLE, "table_name");
  }

  /** A table to which each run adds what its stream has not yet read. */
  public NodeBuilder streamingTable(String table) {
    return add(table, NodeBuilder.Kind.STREAMING_TABLE, "table_name");
  }

  /** A table into which the node's rows are merged as change events, by these keys. */
  public NodeBuilder applyChanges(String table, String... keys) {
    return add(table, NodeBuilder.Kind.CHANGES, "table_name")
        .option(MergeOptions.KEYS.key(), List.of(keys));
  }

  /**
   * A relative path starts at the working directory.
   *
   * @throws DefinitionException with every error, each at the line of the call that made it
   */
  public Pipeline build(SparkSession session) {
    Path here = Path.of("").toAbsolutePath();
    LoadRequest request =
        new LoadRequest(
            here,
            Optional.of(root),
            Map.of(),
            Map.of(),
            here,
            LoadRequest.Selection.NONE,
            LoadRequest.SecretSources.NONE,
            Extensions.onClassPath().with(code));
    List<CodeDefinition.At> defined = nodes.stream().map(NodeBuilder::definition).toList();
    CodeDefinition.At definition = Caller.gave(Map.of("name", name, "nodes", defined));
    return new Pipeline(session, CodeDefinition.load(definition, request));
  }

  private NodeBuilder add(String node, NodeBuilder.Kind kind, String target) {
    Function<Object, String> register =
        function -> {
          String key = "%s#%d".formatted(node, code.size());
          code.put(key, function);
          return key;
        };
    NodeBuilder added = new NodeBuilder(node, kind, register).option(target, node);
    nodes.add(added);
    return added;
  }
}
