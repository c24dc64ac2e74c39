package io.sluice.definition.yaml;

import io.sluice.error.Limit;
import io.sluice.error.Location;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions.FlowStyle;
import org.yaml.snakeyaml.DumperOptions.ScalarStyle;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;

/** Turns YAML text into a {@link Yaml} tree. It builds no object that the text names. */
public final class YamlReader {

  private static final String MERGE = "<<";
  private static final Pattern PLACEHOLDER = Pattern.compile("df|(nodes|sources)\\..+");
  private static final Map<String, Yaml.Include.Kind> INCLUDES =
      Map.of(
          "!use",
          Yaml.Include.Kind.USE,
          "!extend",
          Yaml.Include.Kind.EXTEND,
          "!update",
          Yaml.Include.Kind.UPDATE);
  private static final Set<Tag> PLAIN_TAGS =
      Set.of(Tag.STR, Tag.INT, Tag.FLOAT, Tag.BOOL, Tag.NULL, Tag.TIMESTAMP, Tag.SEQ, Tag.MAP);

  private final IdentityHashMap<Node, Yaml> converted = new IdentityHashMap<>();
  private final YamlFile file;
  private final Problems problems;

  public YamlReader(YamlFile file, Problems problems) {
    this.file = file;
    this.problems = problems;
  }

  /** Whether it is {@code <<: !update FILE}, of which a map may have several. */
  public static boolean isUpdate(Yaml.Entry entry) {
    return entry.key().equals(MERGE) && entry.value() instanceof Yaml.Include;
  }

  public Yaml read(String text) {
    return read(
        text,
        parser -> {
          Node document = parser.getSingleNode();
          return document == null ? new Yaml.Null(file.line(1)) : convert(document);
        });
  }

  /** Each of the documents that {@code ---} parts. */
  public List<Yaml> documents(String text) {
    Yaml all =
        read(
            text,
            parser -> {
              List<Yaml> found = new ArrayList<>();
              while (parser.checkNode()) {
                found.add(convert(parser.getNode()));
              }
              return new Yaml.Sequence(found, file.line(1));
            });
    return all instanceof Yaml.Sequence list ? list.items() : List.of(all);
  }

  private Composer composerOf(String text, StreamReader reader) {
    // The parser's time grows with the square of a word's length.
    int number = 0;
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      LoadBudget.require(Limit.TEXT, lines.next().length(), file.line(++number));
    }
    // The library's own limits would name no line.
    LoaderOptions options = new LoaderOptions();
    options.setMaxAliasesForCollections(Integer.MAX_VALUE);
    options.setNestingDepthLimit(Integer.MAX_VALUE);
    options.setCodePointLimit(Integer.MAX_VALUE);
    options.setTagInspector(tag -> true); // Refused below, each with its line.
    return new Composer(
        new MeasuredYaml(new ParserImpl(reader, options), file, problems.budget()),
        new org.yaml.snakeyaml.resolver.Resolver(),
        options);
  }

  private Yaml read(String text, Function<Composer, Yaml> parse) {
    Location start = file.line(1);
    StreamReader reader = new StreamReader(text);
    try {
      return parse.apply(composerOf(text, reader));
    } catch (ReaderException control) {
      int before =
          (int)
              text.chars()
                  .takeWhile(c -> c != control.getCodePoint())
                  .filter(c -> c == '\n')
                  .count();
      return problems.refuse(
          start.linesBelow(before),
          "YAML does not allow the character U+%04X".formatted(control.getCodePoint()),
          "Remove it, and save the file as UTF-8.");
    } catch (MarkedYAMLException malformed) {
      Location location = at(malformed.getProblemMark());
      String line = text.lines().skip(location.line() - 1L).findFirst().orElse("");
      if (line.matches("[ -]*\\t.*") || String.valueOf(malformed.getProblem()).contains("(TAB)")) {
        return problems.refuse(
            location,
            "the line has a tab, which YAML does not take for a space",
            "Replace it with spaces.");
      }
      if (line.startsWith("```")) {
        return problems.refuse(location, "the line is a Markdown fence, not YAML", "Remove it.");
      }
      if (text.contains(":\u00A0")) {
        return problems.refuse(
            start.linesBelow(
                (int) text.lines().takeWhile(each -> !each.contains(":\u00A0")).count()),
            "a colon is followed by a no-break space",
            "Replace it with a plain space.");
      }
      // Not the exception's message: that quotes the line, which may hold a secret.
      String context =
          malformed.getContext() == null || malformed.getContextMark() == null
              ? ""
              : " (%s, line %d)"
                  .formatted(malformed.getContext(), at(malformed.getContextMark()).line());
      return malformed(location, malformed.getProblem() + context);
    } catch (NumberFormatException overflow) {
      return malformed(start.linesBelow(reader.getLine()), "an escape names no character");
    } catch (YAMLException malformed) {
      return malformed(start, String.valueOf(malformed.getMessage()));
    }
  }

  private Yaml malformed(Location location, String reason) {
    return problems.refuse(
        location,
        "the YAML is malformed: " + reason,
        "Check the indentation, and quote text that holds ': ', or { or [ inside [...] or {...}.");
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
      return problems.refuse(location, "an anchor contains its own alias", "Remove that alias.");
    }
    if (!PLAIN_TAGS.contains(node.getTag())) {
      return include(node, location);
    }
    if (node instanceof MappingNode mapping) {
      List<Yaml.Entry> entries = entries(mapping);
      boolean isPlaceholder =
          mapping.getFlowStyle() == FlowStyle.FLOW
              && entries.size() == 1
              && entries.get(0).value() instanceof Yaml.Null
              && PLACEHOLDER.matcher(entries.get(0).key()).matches();
      return isPlaceholder
          ? new Yaml.Text("{" + entries.get(0).key() + "}", location)
          : new Yaml.Mapping(entries, location);
    }
    if (node instanceof SequenceNode sequence) {
      return new Yaml.Sequence(sequence.getValue().stream().map(this::convert).toList(), location);
    }
    if (node.getTag().equals(Tag.NULL)) {
      return new Yaml.Null(location);
    }
    ScalarNode scalar = (ScalarNode) node;
    if (scalar.getScalarStyle() == ScalarStyle.LITERAL) {
      return new Yaml.Text(
          scalar.getValue(), location.linesBelow(1), Yaml.Trait.KEEPS_LINES, Yaml.Trait.STRING);
    }
    // The tag says whether !!str made a string of what looks like a number.
    boolean isString =
        !scalar.isPlain() || (scalar.getTag().equals(Tag.STR) && !scalar.getValue().contains("${"));
    return isString
        ? new Yaml.Text(scalar.getValue(), location, Yaml.Trait.STRING)
        : new Yaml.Text(scalar.getValue(), location);
  }

  private Yaml include(Node node, Location location) {
    String tag = node.getTag().getValue();
    Yaml.Include.Kind kind = INCLUDES.get(tag);
    if (kind == null) {
      return problems.refuse(
          location,
          "the YAML tag '%s' is unknown".formatted(tag),
          "The tags are !use, !extend and !update; quote text that starts with '!'.");
    }
    return node instanceof ScalarNode path
        ? new Yaml.Include(kind, path.getValue(), file, location)
        : problems.refuse(location, "%s takes one path".formatted(tag), "Write it after the tag.");
  }

  /** What an alias merges in comes first, so that the map's own keys and updates replace it. */
  private List<Yaml.Entry> entries(MappingNode mapping) {
    Map<String, Location> keys = new HashMap<>();
    List<Yaml.Entry> own = new ArrayList<>();
    List<Yaml> merged = new ArrayList<>();
    for (NodeTuple pair : mapping.getValue()) {
      Location location = at(pair.getKeyNode().getStartMark());
      Yaml value = convert(pair.getValueNode());
      if (!(pair.getKeyNode() instanceof ScalarNode key)) {
        problems.invalid(location, "a key must be text", "Quote it.");
      } else if (key.getTag().equals(Tag.MERGE) && !(value instanceof Yaml.Include)) {
        merged.addAll(value instanceof Yaml.Sequence maps ? maps.items() : List.of(value));
      } else if (key.getTag().equals(Tag.MERGE)
          || keys.putIfAbsent(key.getValue(), location) == null) {
        own.add(new Yaml.Entry(key.getValue(), location, value));
      } else {
        problems.invalid(
            location,
            "'%s' is already set on line %d"
                .formatted(key.getValue(), keys.getOrDefault(key.getValue(), location).line()),
            "Set it once.");
      }
    }
    Set<Yaml.Entry> updates = new HashSet<>();
    List<Yaml.Entry> entries = new ArrayList<>();
    for (Yaml defaults : merged) {
      for (Yaml.Entry entry : problems.entries(defaults, "the value of '<<'")) {
        if (isUpdate(entry)
            ? updates.add(entry)
            : keys.putIfAbsent(entry.key(), entry.location()) == null) {
          entries.add(entry);
        }
      }
    }
    entries.addAll(own);
    return entries;
  }

  private Location at(@Nullable Mark mark) {
    return file.line(mark == null ? 1 : mark.getLine() + 1);
  }
}
