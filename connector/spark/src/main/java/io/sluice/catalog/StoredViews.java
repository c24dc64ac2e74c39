package io.sluice.catalog;

import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Columns;
import io.sluice.catalyst.SqlTexts;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.name.Names;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.ViewSpec;
import io.sluice.storage.TargetLocation;
import io.sluice.stored.StoredFormat;
import io.sluice.view.SessionViews;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.types.StructType;

/**
 * SQL views that outlive the session: a file in the warehouse's folder of their name, or the
 * session catalog's own.
 */
public final class StoredViews {
  static final String FILE = "_sluice_view";

  private static final ThreadLocal<List<String>> READING = ThreadLocal.withInitial(List::of);

  private final SparkSession session;
  private final Catalogs.Name name;
  private final Refusals refusals;

  /** What the file holds. The query's names start in its catalog and namespace. */
  record Definition(
      String sql,
      List<String> namespace,
      String comment,
      Map<String, String> properties,
      Map<String, String> columnComments) {}

  public StoredViews(SparkSession session, Catalogs.Name name) {
    this.session = session;
    this.name = name;
    this.refusals = new Refusals("use", name.toString());
  }

  /** Empty if there is none. */
  Optional<Supplier<Dataset<Row>>> rows() {
    return definition().map(stored -> () -> read(stored));
  }

  /** Refuses a view that cannot be stored, and otherwise gives the step that stores it. */
  Runnable prepare(ViewSpec.Stored view, Dataset<Row> frame) {
    String sql = view.sql().or(() -> SqlTexts.of(frame)).orElse(null);
    if (sql == null) {
      throw refusals.of(
          ErrorCode.OPTION_MISSING,
          "a stored view is SQL, but the frame is not just a query",
          "Set view_definition, or use pipeline_view_name.");
    }
    Definition definition =
        new Definition(
            sql,
            Catalogs.current(session),
            view.comment().orElse(""),
            view.properties(),
            view.columnComments());
    String[] columns = read(definition).columns();
    if (!Arrays.equals(columns, frame.columns())) {
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "view_definition gives the columns %s, but the frame has %s"
              .formatted(List.of(columns), List.of(frame.columns())),
          "Write the frame of that query.");
    }
    for (String column : view.columnComments().keySet()) {
      if (Stream.of(columns).noneMatch(column::equalsIgnoreCase)) {
        throw refusals.of(
            ErrorCode.OPTION_INVALID,
            "it has no column '%s' to comment on".formatted(column),
            "Remove the comment.");
      }
    }
    TableStore store = TableStore.of(session, name);
    if (!name.isOwn()) {
      return () -> SqlTexts.run(session, creation(definition, columns));
    }
    if (store.isTaken(name.table())) {
      throw refusals.of(
          ErrorCode.TARGET_EXISTS,
          "a table has that name",
          "Drop the table, or give the view another name.");
    }
    TargetLocation place = ((WarehouseStore) store).placeFor(name.table());
    place.run(
        () ->
            place.storage().checkFormat(new Path(place.root(), FILE), StoredFormat.CATALOG_ENTRY));
    return () -> WarehouseFolders.write(place, FILE, definition);
  }

  public boolean exists() {
    return definition().isPresent();
  }

  /** False if there was none. */
  public boolean drop() {
    if (!name.isOwn()) {
      SqlTexts.run(session, "DROP VIEW IF EXISTS " + name);
      return true;
    }
    boolean exists = exists();
    if (exists) {
      folders().remove(WarehouseStore.partsOf(name.table()), FILE);
    }
    return exists;
  }

  /** As the catalog describes it. */
  public Optional<Table> describe() {
    return definition().map(this::describe);
  }

  private Table describe(Definition stored) {
    Map<String, String> properties = new TreeMap<>(stored.properties());
    properties.put(SinkOptions.VIEW_DEFINITION.key(), stored.sql());
    if (!stored.comment().isEmpty()) {
      properties.put(TableCatalog.PROP_COMMENT, stored.comment());
    }
    return new DescribedView(name.toString(), () -> schemaOf(stored), properties);
  }

  private StructType schemaOf(Definition stored) {
    return Columns.schemaOf(
        Stream.of(read(stored).schema().fields())
            .map(field -> commentOn(stored, field.name()).map(field::withComment).orElse(field))
            .toList());
  }

  private Optional<Definition> definition() {
    List<String> parts = WarehouseStore.partsOf(name.table());
    if (!WarehouseFolders.isName(parts)) {
      return Optional.empty();
    }
    WarehouseFolders folders = folders();
    Optional<Definition> stored = folders.read(parts, FILE, Definition.class);
    return stored.isPresent() && folders.isTable(parts) ? Optional.empty() : stored;
  }

  /**
   * Apart from the reader's temporary views and current namespace, which must not change its
   * meaning.
   */
  private Dataset<Row> read(Definition view) {
    List<String> outer = READING.get();
    List<String> path =
        Stream.concat(outer.stream(), Stream.of(name.toString().toLowerCase(Locale.ROOT))).toList();
    if (outer.contains(path.get(outer.size()))) {
      throw refusals.of(
          ErrorCode.VIEW_CYCLE,
          "the view would read itself (%s)".formatted(String.join(" -> ", path)),
          "Give it another name.");
    }
    READING.set(path);
    try {
      Dataset<Row> rows =
          SqlTexts.query(SessionViews.withoutViews(session, view.namespace()), view.sql());
      return rows.toDF(rows.columns()); // New ids, so that it can be joined with itself.
    } catch (Exception failure) { // Scala does not declare AnalysisException.
      throw PipelineException.find(failure)
          .orElseGet(
              () ->
                  refusals.of(
                      ErrorCode.VIEW_OUTDATED,
                      "its SQL fails: " + Refusals.reason(failure),
                      "Define it over tables, files and stored views that exist; it sees no"
                          + " temporary or virtual view.",
                      failure));
    } finally {
      READING.set(outer);
    }
  }

  private String creation(Definition view, String[] columns) {
    StringJoiner list = new StringJoiner(", ");
    for (String column : columns) {
      Optional<String> comment = commentOn(view, column).map(Names::literal);
      list.add(Names.quoted(column) + comment.map(" COMMENT "::concat).orElse(""));
    }
    StringJoiner properties = new StringJoiner(", ", "TBLPROPERTIES (", ")").setEmptyValue("");
    view.properties()
        .forEach((key, value) -> properties.add(Names.literal(key) + " = " + Names.literal(value)));
    return "CREATE OR REPLACE VIEW %s (%s) COMMENT %s %s AS\n%s"
        .formatted(name, list, Names.literal(view.comment()), properties, view.sql());
  }

  private static Optional<String> commentOn(Definition view, String column) {
    return view.columnComments().entrySet().stream()
        .filter(each -> each.getKey().equalsIgnoreCase(column))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private WarehouseFolders folders() {
    return new WarehouseFolders(session, name.catalog().name());
  }
}
