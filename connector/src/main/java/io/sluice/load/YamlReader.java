package io.sluice.load;

import io.sluice.spec.Location;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Turns YAML text into a {@link Yaml} tree. It builds no object that the text names. */
final class YamlReader {
  private static final int MOST_ALIASES = 10_000;
  private static final Set<Tag> PLAIN_TAGS =
      Set.of(Tag.STR, Tag.INT, Tag.FLOAT, Tag.BOOL, Tag.NULL, Tag.TIMESTAMP, Tag.SEQ, Tag.MAP);

  private final IdentityHashMap<Node, Yaml> converted = new IdentityHashMap<>();
  private final String file;
  private final Problems problems;

  YamlReader(String file, Problems problems) {
    this.file = file;
    this.problems = problems;
  }

  Yaml read(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setMaxAliasesForCollections(MOST_ALIASES);
    options.setTagInspector(tag -> true); // Refused below, each with its line.
    Location start = new Location(file, 1);
    try {
      Node document = new org.yaml.snakeyaml.Yaml(options).compose(new StringReader(text));
      return document == null ? new Yaml.Null(start) : convert(document);
    } catch (MarkedYAMLException malformed) {
      // Not the exception's message: that quotes the line, which may hold a secret.
      String context =
          malformed.getContext() == null || malformed.getContextMark() == null
              ? ""
              : " (%s, line %d)"
                  .formatted(malformed.getContext(), at(malformed.getContextMark()).line());
      return malformed(at(malformed.getProblemMark()), malformed.getProblem() + context);
    } catch (YAMLException malformed) {
      return malformed(start, String.valueOf(malformed.getMessage()));
    }
  }

  private Yaml malformed(Location location, String reason) {
    problems.invalid(
        location,
        "the YAML is malformed: " + reason,
        "Check the indentation, and quote text that holds ': ', or { or [ inside [...] or {...}.");
    return new Yaml.Refused(location);
  }

  private Yaml convert(Node node) {
    Yaml known = converted.get(node);
    if (known == null) {
      known = convertOnce(node);
      converted.put(node, known);
    }
    return known;
  }

  private Yaml convertOnce(Node node) {
    Location location = at(node.getStartMark());
    if (node.isTwoStepsConstruction()) {
      problems.invalid(location, "an anchor contains its own alias", "Remove that alias.");
      return new Yaml.Refused(location);
    }
    if (!PLAIN_TAGS.contains(node.getTag())) {
      problems.unsupported(
          location,
          "the YAML tag '%s'".formatted(node.getTag().getValue()),
          "Write the value in place, or reuse one with an anchor and an alias.");
      return new Yaml.Refused(location);
    }
    if (node instanceof MappingNode mapping) {
      return new Yaml.Mapping(entries(mapping), location);
    }
    if (node instanceof SequenceNode sequence) {
      return new Yaml.Sequence(sequence.getValue().stream().map(this::convert).toList(), location);
    }
    if (node.getTag().equals(Tag.NULL)) {
      return new Yaml.Null(location);
    }
    ScalarNode scalar = (ScalarNode) node;
    return scalar.getScalarStyle() == ScalarStyle.LITERAL
        ? new Yaml.Text(scalar.getValue(), location.linesBelow(1), true, false)
        : new Yaml.Text(scalar.getValue(), location);
  }

  private List<Yaml.Entry> entries(MappingNode mapping) {
    Map<String, Yaml.Entry> entries = new LinkedHashMap<>();
    List<Yaml> merged = new ArrayList<>();
    for (NodeTuple pair : mapping.getValue()) {
      Location location = at(pair.getKeyNode().getStartMark());
      Yaml value = convert(pair.getValueNode());
      if (pair.getKeyNode().getTag().equals(Tag.MERGE)) {
        merged.addAll(value instanceof Yaml.Sequence maps ? maps.items() : List.of(value));
      } else if (pair.getKeyNode() instanceof ScalarNode key) {
        Yaml.Entry first =
            entries.putIfAbsent(key.getValue(), new Yaml.Entry(key.getValue(), location, value));
        if (first != null) {
          problems.invalid(
              location,
              "'%s' is already set on line %d".formatted(first.key(), first.location().line()),
              "Set it once.");
        }
      } else {
        problems.invalid(location, "a key must be text", "Quote it.");
      }
    }
    for (Yaml defaults : merged) {
      problems
          .entries(defaults, "the value of '<<'")
          .forEach(entry -> entries.putIfAbsent(entry.key(), entry));
    }
    return List.copyOf(entries.values());
  }

  private Location at(@Nullable Mark mark) {
    return new Location(file, mark == null ? 1 : mark.getLine() + 1);
  }
}
