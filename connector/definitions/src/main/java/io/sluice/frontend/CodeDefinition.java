package io.sluice.frontend;

import io.sluice.definition.Definition;
import io.sluice.definition.LoadRequest;
import io.sluice.definition.node.DefinitionParser;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.DefinitionException;
import io.sluice.error.Location;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.Secrets;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A pipeline that a program has built, as the values that its YAML would have. No text in it is
 * expanded.
 */
public final class CodeDefinition {
  /** A value, and the line of the program that gave it. */
  public record At(Location location, Object value) {}

  private CodeDefinition() {}

  /**
   * The request's pipeline is the folder where relative paths start.
   *
   * @throws DefinitionException with every error that it has
   */
  public static PipelineSpec load(At pipeline, LoadRequest request) {
    Yaml keys = convert(pipeline.value(), pipeline.location());
    Path folder = request.workingDirectory().resolve(request.pipeline()).normalize();
    return new DefinitionParser(request, Map.of(), new Problems())
        .parse(new Definition(keys, folder, Optional.empty(), Optional.empty(), Secrets.NONE));
  }

  private static Yaml convert(@Nullable Object value, Location location) {
    if (value instanceof At at) {
      return convert(at.value(), at.location());
    }
    if (value instanceof Map<?, ?> map) {
      MappingBuilder keys = new MappingBuilder(location);
      map.forEach((key, each) -> keys.put(String.valueOf(key), convert(each, location)));
      return keys.build();
    }
    if (value instanceof Collection<?> items) {
      return new Yaml.Sequence(
          items.stream().map(item -> convert(item, location)).toList(), location);
    }
    if (value == null) {
      return new Yaml.Null(location);
    }
    return value instanceof String text
        ? new Yaml.Text(text, location, Yaml.Trait.STRING, Yaml.Trait.EXPANDED)
        : new Yaml.Text(value.toString(), location, Yaml.Trait.EXPANDED);
  }
}
