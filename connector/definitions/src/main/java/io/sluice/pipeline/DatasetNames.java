package io.sluice.pipeline;

import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.spec.Format;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * What a name in SQL means: a table of the warehouse, a view or a node.
 *
 * @param folder the pipeline's, where a relative path starts
 * @param qualifiers the catalog and the schema, as far as they are set, of a name that has none
 * @param written what the pipeline keeps in the warehouse, by its folder
 * @param views the node of each virtual view, by the view's name in lower case
 * @param nodes each node, by its name in lower case
 * @param mounted moves a path to where its prefix is mounted
 */
public record DatasetNames(
    Path folder,
    Path warehouse,
    Qualifiers qualifiers,
    Map<String, SourceSpec.Origin> written,
    Map<String, String> views,
    Map<String, String> nodes,
    UnaryOperator<String> mounted) {
  // No dot or separator, so that no name can leave the warehouse.
  private static final Pattern PART = Pattern.compile("[\\p{L}\\p{N}_][\\p{L}\\p{N}_ -]*");
  private static final Set<String> OWN_CATALOGS = Set.of("pipeline", "spark_catalog");
  private static final Set<String> FILE_FORMATS =
      Set.of("parquet", "csv", "json", "orc", "avro", "text", "xml", "binaryfile");

  /** What completes a table's name. */
  public record Qualifiers(Optional<String> catalog, Optional<String> schema) {
    /** The folders of a table, from the warehouse down. Sluice's own catalogs add none. */
    public List<String> foldersOf(List<String> name) {
      List<String> parts = new ArrayList<>(name);
      if (schema.isPresent() && parts.size() == 1) {
        parts.add(0, schema.get());
      }
      if (catalog.isPresent() && parts.size() == 2) {
        parts.add(0, catalog.get());
      }
      parts.replaceAll(part -> part.toLowerCase(Locale.ROOT));
      return parts.size() > 2 && OWN_CATALOGS.contains(parts.get(0))
          ? parts.subList(1, parts.size())
          : parts;
    }
  }

  public static boolean isPart(String part) {
    return PART.matcher(part).matches();
  }

  /**
   * A table that the pipeline writes comes before a view, and that before a node of the same name.
   * The reader is the node that asks, which never means itself.
   */
  public Optional<SourceSpec.Origin> find(List<String> name, String reader) {
    String first = name.get(0).toLowerCase(Locale.ROOT);
    if (name.size() == 2
        && (first.equals("delta") || FILE_FORMATS.contains(first))
        && name.get(1).contains("/")) {
      return Optional.of(atPath(first, mounted.apply(name.get(1))));
    }
    Optional<String> path =
        name.stream().allMatch(DatasetNames::isPart)
            ? Optional.of(
                warehouse.resolve(String.join("/", qualifiers.foldersOf(name))).toString())
            : Optional.empty();
    // To Spark, pipeline.t is the catalog's table t.
    Optional<String> inCatalog =
        path.isPresent() && name.size() == 2 && first.equals("pipeline")
            ? Optional.of(warehouse.resolve(name.get(1).toLowerCase(Locale.ROOT)).toString())
            : Optional.empty();
    Optional<String> other = node(name).filter(node -> !node.equals(reader));
    return path.map(written::get)
        .or(() -> inCatalog.map(written::get))
        .or(() -> other.map(node -> new SourceSpec.NodeOutput(node, Map.of(), true)))
        .or(() -> path.map(outside -> new SourceSpec.Table(outside, Format.DELTA, Map.of(), name)));
  }

  /** The node that a bare name, or {@code live.name}, stands for. */
  public Optional<String> node(List<String> name) {
    List<String> parts = name.stream().map(part -> part.toLowerCase(Locale.ROOT)).toList();
    List<String> above = parts.subList(0, parts.size() - 1);
    String last = parts.get(parts.size() - 1);
    return above.isEmpty()
            || above.equals(List.of("live"))
            || above.equals(List.of("pipeline", "live"))
        ? Optional.ofNullable(views.getOrDefault(last, nodes.get(last)))
        : Optional.empty();
  }

  /** A folder of the warehouse by its parts; empty for any other path. */
  public Optional<List<String>> nameOf(String path) {
    String prefix = warehouse + "/";
    return Optional.of(path)
        .filter(inside -> inside.startsWith(prefix))
        .map(inside -> List.of(inside.substring(prefix.length()).split("/", -1)))
        .filter(
            parts ->
                parts.stream()
                    .allMatch(part -> isPart(part) && part.equals(part.toLowerCase(Locale.ROOT))));
  }

  /** For people: a table's name, or a path that starts at the pipeline's folder if it can. */
  public String shown(String path) {
    return nameOf(path)
        .map(parts -> String.join(".", parts))
        .orElseGet(
            () ->
                path.startsWith(folder + "/")
                    ? "." + path.substring(folder.toString().length())
                    : new Refusals(path).target());
  }

  /** The opposite of {@link #shown}. */
  public String pathOf(String shown) {
    if (shown.startsWith("./")) {
      return folder + shown.substring(1);
    }
    return shown.contains("/") ? shown : warehouse.resolve(shown.replace('.', '/')).toString();
  }

  private SourceSpec.Origin atPath(String format, String path) {
    boolean isAbsolute = path.matches("(?s)([A-Za-z][\\w+.-]*:)?/.*");
    if (format.equals("delta")) {
      return new SourceSpec.Table(
          isAbsolute ? path : folder.resolve(path).normalize().toString(),
          Format.DELTA,
          Map.of(),
          List.of());
    }
    return new SourceSpec.SparkFiles(
        isAbsolute
            ? path
            : Path.of(Names.literalGlob(folder.toString())).resolve(path).normalize().toString(),
        format);
  }
}
