package io.sluice.run.edit;

import io.sluice.definition.source.GlobReach;
import io.sluice.error.Refusals;
import io.sluice.pipeline.FileSource;
import io.sluice.pipeline.JdbcSource;
import io.sluice.pipeline.NodeSink;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.pipeline.SnapshotSource;
import io.sluice.pipeline.SourceSpec;
import io.sluice.provenance.Source;
import io.sluice.provenance.TargetProvenance;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;

/**
 * Names a node's reads for its fingerprint. A read is then the same in a plan as in a run, of a
 * node's table as of the rows that it hands over, and after the project has moved.
 *
 * @param knowsTablesById also after a table is renamed; that costs a look at its log
 */
public record SourceLabels(SparkSession session, PipelineSpec pipeline, boolean knowsTablesById) {
  static final String TABLE = "table";

  /** Credentials, and what only paces or tidies up after a stream. */
  private static final Pattern CHANGES_NO_ROW =
      Pattern.compile(
          "(?i)d?fs\\..*|parquet\\..*|max(files|bytes)pertrigger|cleansource.*|sourcearchivedir|schemalocation|allowoverwrites");

  /** Empty for a read whose own plan says what it is. */
  public Optional<Source> of(SourceSpec.Origin origin, boolean isStream) {
    if (origin instanceof FileSource files) {
      // A stream knows its files by name, so the pattern below its folder may change.
      String folder = files.path().replaceFirst("(?s)/[^/]*(?<!\\\\)[*?\\[{].*", "");
      String path = GlobReach.unescaped(isStream ? folder : files.path());
      Map<String, String> given = new HashMap<>(files.options());
      if (isStream) {
        // A stream that has stopped at a file asks for these, and its earlier files needed neither.
        given.keySet().removeAll(List.of("encoding", "skipfooter"));
      }
      String options =
          List.of(files.format(), files.schema(), files.path().substring(folder.length()))
              + optionsOf(given);
      String name = pipeline.names().shown(path);
      return Optional.of(Source.of(name, "files", isStream, placesOf(path), options));
    }
    if (origin instanceof SourceSpec.SparkFiles files) {
      String name = pipeline.names().shown(GlobReach.unescaped(files.path()));
      return Optional.of(Source.of(name, "files", false, placesOf(files.path()), files.format()));
    }
    if (origin instanceof JdbcSource database) {
      String query = database.options().getOrDefault("query", database.options().get("dbtable"));
      String name = database.description();
      return Optional.of(Source.of(name, "jdbc", false, List.of(name), "" + query));
    }
    if (origin instanceof SnapshotSource) {
      // It is one source, wherever each of its snapshots comes from.
      return Optional.of(Source.of("the snapshots", "snapshots", false, List.of("snapshots"), ""));
    }
    if (origin instanceof SourceSpec.Table table) {
      Map<String, String> storage = new HashMap<>(table.options());
      storage.keySet().removeIf(key -> !key.matches("d?fs\\..*"));
      TargetSpec target = TargetSpec.at(table.path(), table.format(), storage);
      return Optional.of(
          ofTable(
              target,
              Optional.ofNullable(table.options().get("shared.writer_id")),
              table.options(),
              isStream));
    }
    if (origin instanceof SourceSpec.NodeOutput output) {
      return pipeline
          .node(output.node())
          .primarySink()
          .map(NodeSink::spec)
          .map(sink -> ofTable(sink.target(), sink.sharing().name(), output.options(), isStream));
    }
    return Optional.empty();
  }

  private Source ofTable(
      TargetSpec table, Optional<String> writer, Map<String, String> options, boolean isStream) {
    List<String> identities = placesOf(table.path());
    if (knowsTablesById && table.format() == Format.DELTA) {
      new TargetProvenance(session, table, Optional.empty()).tableId().ifPresent(identities::add);
    }
    boolean isFeed =
        Boolean.parseBoolean(options.getOrDefault("readchangefeed", options.get("readchangedata")));
    String name = pipeline.names().shown(table.path());
    Source whole =
        Source.of(
            isFeed ? "the changes of " + name : name,
            isFeed ? "change feed" : TABLE,
            isStream,
            identities,
            optionsOf(options));
    return writer.map(whole::ofWriter).orElse(whole);
  }

  private List<String> placesOf(String path) {
    String root = pipeline.root().folder() + "/";
    List<String> places = new ArrayList<>();
    places.add(new Refusals(path).target());
    places.add(pipeline.names().shown(path));
    if (path.startsWith(root)) {
      places.add("root:" + path.substring(root.length()));
    }
    return places;
  }

  private static String optionsOf(Map<String, String> options) {
    Map<String, String> sorted = new TreeMap<>(options);
    sorted.keySet().removeIf(CHANGES_NO_ROW.asMatchPredicate());
    return sorted.toString();
  }
}
