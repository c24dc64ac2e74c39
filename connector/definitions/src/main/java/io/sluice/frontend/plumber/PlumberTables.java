package io.sluice.frontend.plumber;

import io.sluice.definition.yaml.Fields;
import io.sluice.definition.yaml.MappingBuilder;
import io.sluice.definition.yaml.Problems;
import io.sluice.definition.yaml.Yaml;
import io.sluice.error.Location;
import io.sluice.pipeline.Notice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Knows which write actions fill which table, and what the one that creates it declares. */
final class PlumberTables {

  private static final List<String> IDLE =
      List.of("tags", "tags_file", "cluster_by_auto", "refresh_schedule", "refresh_policy");

  private final Map<String, List<Write>> byTable = new LinkedHashMap<>();
  private final Map<String, String> owners = new HashMap<>();
  private final Set<String> nodeNames;
  private final PlumberContext context;
  private final Problems problems;

  /**
   * An action that writes a table.
   *
   * @param mode standard, cdc, snapshot_cdc or materialized_view
   * @param nodes the name of each of its flows
   */
  record Write(
      PlumberAction action, Fields target, Yaml.Text table, String mode, List<String> nodes) {
    boolean isFlow() {
      return mode.equals("standard") || mode.equals("cdc");
    }

    boolean creates() {
      return !isFlow() || target.flag("create_table").orElse(true);
    }
  }

  /** The names are those that nodes already have, in lower case. */
  PlumberTables(Set<String> nodeNames, PlumberContext context) {
    this.nodeNames = nodeNames;
    this.context = context;
    this.problems = context.problems();
  }

  static Fields.Keys keys(String type, String own) {
    return PlumberValues.keys(
        "a " + type,
        "type catalog schema database table create_table comment description table_properties tags"
            + " tags_file partition_columns cluster_columns cluster_by_auto spark_conf table_schema"
            + " row_filter temporary path "
            + own);
  }

  /** Why a table with a row filter or a mask is not written. */
  static Notice accessRule(Location location, String kind) {
    return new Notice(
        location,
        kind
            + " is not supported, and without it every reader would see all the data; remove it,"
            + " and restrict access in another way");
  }

  /** Stored like any table, but under a name that is only its pipeline's. */
  static String temporaryName(String pipeline, String table) {
    return Stream.of("_temporary", pipeline, table)
        .map(part -> part.replaceAll("[^\\p{L}\\p{N}_]", "_"))
        .collect(Collectors.joining("."));
  }

  void add(PlumberAction action, String type, Fields target) {
    context.ignore(target, IDLE);
    String mode =
        type.equals("materialized_view")
            ? type
            : target.choice("mode", List.of("standard", "cdc", "snapshot_cdc")).orElse("standard");
    context
        .tableName(target)
        .ifPresent(
            table -> {
              String key = PlumberDatasets.keyOf(table.text());
              List<String> nodes =
                  type.equals("materialized_view") || mode.equals("snapshot_cdc")
                      ? List.of(free(action, key.substring(key.lastIndexOf('.') + 1), key))
                      : flowNames(action);
              byTable
                  .computeIfAbsent(action.qualified(key), first -> new ArrayList<>())
                  .add(new Write(action, target, table, mode, nodes));
            });
  }

  /** A flow's checkpoint goes by its name, so that name depends on no other action. */
  List<String> flowNames(PlumberAction action) {
    int count = PlumberTransforms.sourcesOf(action).size();
    String flow = action.qualified("f_" + action.name().replaceFirst("^write_", ""));
    List<String> names =
        IntStream.rangeClosed(1, count)
            .mapToObj(index -> count == 1 ? flow : flow + "_" + index)
            .toList();
    if (names.stream().allMatch(name -> nodeNames.add(name.toLowerCase(Locale.ROOT)))) {
      return names;
    }
    problems.invalid(
        action.location(),
        "pipeline '%s' already has a flow named after '%s'"
            .formatted(action.pipeline(), action.name()),
        "Give each write action its own name.");
    return List.of();
  }

  /** After the last {@link #add}, and before any name is looked up. */
  void declare() {
    for (List<Write> writes : byTable.values()) {
      Write creator = creatorOf(writes);
      String pipeline = creator.action().pipeline();
      String name = creator.table().text();
      check(writes, creator);
      List<String> nodes = writes.stream().flatMap(write -> write.nodes().stream()).toList();
      if (isTemporary(creator) && !nodes.isEmpty()) {
        Stream.of(name, name.substring(name.lastIndexOf('.') + 1))
            .forEach(
                each ->
                    context
                        .datasets()
                        .addLocal(
                            pipeline,
                            each,
                            () ->
                                new PlumberDatasets.Named(
                                    nodes.get(0), true, PlumberDatasets.Kind.STORED)));
      } else if (owners
          .computeIfAbsent(PlumberDatasets.keyOf(name), first -> pipeline)
          .equals(pipeline)) {
        nodes.forEach(
            node ->
                context
                    .datasets()
                    .addTable(pipeline, name, node, creator.target().mentions("path")));
      } else {
        writes.forEach(
            write ->
                write
                    .action()
                    .refuse(
                        new Notice(
                            write.table().location(),
                            "pipeline '%s' writes '%s', which belongs to pipeline '%s'; give it a table of its own, or leave one of them out with 'include'"
                                .formatted(
                                    pipeline, name, owners.get(PlumberDatasets.keyOf(name))))));
      }
    }
  }

  List<PlumberNode> nodes() {
    List<PlumberNode> nodes = new ArrayList<>();
    for (List<Write> writes : byTable.values()) {
      Write creator = creatorOf(writes);
      boolean isOwn =
          isTemporary(creator)
              || creator
                  .action()
                  .pipeline()
                  .equals(owners.get(PlumberDatasets.keyOf(creator.table().text())));
      Consumer<Notice> refuseAll = reason -> writes.forEach(write -> write.action().refuse(reason));
      writes.forEach(
          write ->
              write
                  .target()
                  .get("row_filter")
                  .ifPresent(
                      filter -> refuseAll.accept(accessRule(filter.location(), "a row filter"))));
      Optional<List<Yaml.Entry>> declaration =
          Optional.of(declarationOf(creator, refuseAll)).filter(keys -> isOwn);
      writes.forEach(
          write ->
              nodes.addAll(
                  new PlumberWrites(write, declaration, creator.target().get("spark_conf"), context)
                      .nodes()));
    }
    return nodes;
  }

  private String free(PlumberAction action, String shorter, String longer) {
    String name = action.qualified(shorter);
    for (int attempt = 1; !nodeNames.add(name.toLowerCase(Locale.ROOT)); attempt++) {
      name = action.qualified(longer) + (attempt == 1 ? "" : "_" + attempt);
    }
    return name;
  }

  private static boolean isTemporary(Write creator) {
    return creator.target().flag("temporary").orElse(false);
  }

  private static Write creatorOf(List<Write> writes) {
    return writes.stream().filter(Write::creates).findFirst().orElse(writes.get(0));
  }

  private void check(List<Write> writes, Write creator) {
    String table = creator.table().text();
    if (!creator.creates()) {
      problems.invalid(
          creator.table().location(),
          "no action of pipeline '%s' creates '%s'".formatted(creator.action().pipeline(), table),
          "Set 'create_table: true' on one of its writes.");
    }
    for (Write write : writes) {
      String first =
          "action '%s' (%s)".formatted(creator.action().name(), creator.action().location());
      if (write.creates() && !write.equals(creator)) {
        problems.invalid(
            write.table().location(),
            "%s already creates '%s'".formatted(first, table),
            write.isFlow() && creator.isFlow()
                ? "Set 'create_table: false' on all its writes but one."
                : "A materialized view or a snapshot needs a table of its own.");
      } else if (!write.mode().equals(creator.mode())) {
        problems.invalid(
            write.table().location(),
            "%s writes '%s' as %s, and this one as %s"
                .formatted(first, table, creator.mode(), write.mode()),
            "Give all writes of a table one mode.");
      } else if (!PlumberWrites.agreed(write).equals(PlumberWrites.agreed(creator))) {
        problems.invalid(
            write.table().location(),
            "%s merges into '%s' with another cdc_config".formatted(first, table),
            "Let them agree on keys, sequence_by, scd_type and the history lists.");
      }
    }
  }

  private List<Yaml.Entry> declarationOf(Write creator, Consumer<Notice> refuse) {
    Fields target = creator.target();
    MappingBuilder sink = new MappingBuilder(target.location());
    if (target.mentions("path")) {
      sink.put("path", target.get("path"));
    } else {
      sink.put(
          "table_name",
          isTemporary(creator)
              ? PlumberValues.rewritten(
                  creator.table(),
                  temporaryName(creator.action().pipeline(), creator.table().text()))
              : creator.table());
    }
    // Beside the older 'database', 'schema' holds the columns.
    Optional<Yaml> columns =
        target
            .get("table_schema")
            .or(
                () ->
                    target
                        .get("schema")
                        .filter(ddl -> target.mentions("database") && !target.mentions("catalog")));
    List<Yaml> layout = new ArrayList<>();
    Map.of("partition_columns", "partitionBy", "cluster_columns", "clusterBy")
        .forEach(
            (key, method) -> {
              if (!target.texts(key).isEmpty()) {
                layout.add(
                    new MappingBuilder(target.texts(key).get(0).location())
                        .put("name", method)
                        .put("args", target.texts(key))
                        .build());
              }
            });
    return sink.put(
            "schema_definition",
            columns.flatMap(
                given -> new PlumberSchemas(creator.action(), context).table(given, refuse)))
        .put(
            "metadata.comment",
            target
                .get("comment")
                .filter(comment -> !(comment instanceof Yaml.Text text && text.text().isBlank())))
        .put(
            "metadata.properties",
            new Yaml.Mapping(target.entries("table_properties"), target.location()))
        .put("writer_methods", layout)
        .build()
        .entries();
  }
}
