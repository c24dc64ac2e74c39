package io.sluice.statement;

import io.sluice.api.WriteResult;
import io.sluice.catalog.CatalogErrors;
import io.sluice.catalog.Layouts;
import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.TableStore;
import io.sluice.catalog.WarehouseStore;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.options.TableDeclaration;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.source.OpenWrite;
import io.sluice.spec.Format;
import io.sluice.spec.Layout;
import io.sluice.spec.Mode;
import io.sluice.spec.PartitionOverwrite;
import io.sluice.spec.Purpose;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TargetSpec;
import io.sluice.spec.WriteSpec;
import io.sluice.statement.CreateStatement.Existing;
import io.sluice.write.TableUpkeep;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.types.StructType;

/**
 * {@code CREATE} and {@code REPLACE}: one write, so that a query that fails leaves nothing changed.
 */
public final class TableCreation {
  private final SparkSession session;
  private final CreateStatement define;
  private final Refusals refusals;
  private final TableStore store;
  private final NamedTargets tables;

  public TableCreation(SparkSession session, CreateStatement define) {
    this.session = session;
    this.define = define;
    this.refusals = new Refusals("create", define.name().toString());
    this.store = TableStore.of(session, define.name());
    this.tables = new NamedTargets(session);
  }

  public WriteResult run(Dataset<Row> query) {
    Identifier name = define.name().table();
    Map<String, String> declared =
        TableDeclaration.asWrite(
            refusals,
            define.properties(),
            define.options(),
            define.isSql(),
            define.columns().isEmpty());
    // As in save(), an option that says what to do with a table wins over the writer's mode.
    boolean hasMode =
        !define.isSql()
            && declared.keySet().stream()
                .anyMatch(
                    key -> key.matches("(?i)mode|refresh|full_refresh|merge_cdc_options\\..*"));
    boolean isTaken = store.isTaken(name);
    if (isTaken && !hasMode && define.existing() == Existing.KEEP) {
      return WriteResult.NOTHING;
    }
    if (isTaken && !hasMode && define.existing() == Existing.REFUSE) {
      throw CatalogErrors.tableExists(name);
    }
    if (!isTaken && define.existing() == Existing.REQUIRE) {
      throw CatalogErrors.noSuchTable(name);
    }
    TableStore.Entry entry = entry();
    tables.add(define.name(), entry);
    Map<String, String> options = Statements.optionsFor(session, entry.target(), declared);
    options.putAll(Layouts.toOptions(define.layout(), refusals));
    define.comment().ifPresent(comment -> options.put(SinkOptions.COMMENT.key(), comment));
    TableUpkeep upkeep = new TableUpkeep(session, entry.target());
    Optional<TableDefinition> current = upkeep.definition();
    if (!replaces()
        && !isTaken
        && current.isPresent()
        && define.columns().isPresent()
        && (!entry.isManaged() || define.existing() == Existing.KEEP)) {
      return adopt(entry, current.get(), parse(options, Purpose.WRITE).first().target());
    }
    boolean redefines = replaces() && (define.isSql() || define.columns().isPresent());
    if (redefines && current.filter(upkeep::isShared).isPresent()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it is shared, and REPLACE would remove every writer's rows",
          "Replace one writer's rows with INSERT OVERWRITE, or drop the table first.");
    }
    if (redefines) {
      options.putIfAbsent(SinkOptions.PARTITION_OVERWRITE.key(), PartitionOverwrite.STATIC.name());
    }
    if (define.columns().isPresent()) {
      return createEmpty(entry.target(), options, define.columns().get());
    }
    // A DataFrame's overwrite has no way to repeat the table's rules, so it keeps them.
    return OpenWrite.save(
        parse(options, define.isSql() ? Purpose.DEFINE_AS : Purpose.WRITE), query);
  }

  private boolean replaces() {
    return define.existing() == Existing.REPLACE || define.existing() == Existing.REQUIRE;
  }

  private WriteSpec parse(Map<String, String> options, Purpose purpose) {
    Mode mode = define.existing() == Existing.KEEP ? Mode.IGNORE : Mode.ERROR;
    // saveAsTable asks to create a table that an append found missing, as another writer may too.
    if (mode == Mode.ERROR
        && purpose == Purpose.WRITE
        && options.keySet().stream()
            .anyMatch(key -> key.matches("(?i)shared\\.(writer_id|where)"))) {
      mode = Mode.APPEND;
    }
    return WriteParser.parse(
        options, new WriteContext(replaces() ? Mode.OVERWRITE : mode, false, purpose), tables);
  }

  private TableStore.Entry entry() {
    Identifier name = define.name().table();
    Optional<String> location = define.location().map(path -> TableStore.qualified(session, path));
    Optional<TableStore.Entry> existing = store.find(name);
    if (existing.isPresent()) {
      if (location.isPresent()
          && !TableStore.isSame(
              session, define.location().orElseThrow(), existing.get().target().path())) {
        throw refusals.of(
            ErrorCode.OPTION_CONFLICT,
            "it is at '%s', but the statement names another location"
                .formatted(existing.get().target()),
            "Leave the location out, or drop the table first.");
      }
      return existing.get();
    }
    String managed = store.defaultLocation(name);
    TargetSpec target = TargetSpec.at(location.orElse(managed), Format.DELTA, Map.of());
    if (location.isPresent() && !target.toString().equals(target.path())) {
      throw refusals.of(
          ErrorCode.OPTION_INVALID,
          "its location holds a password, which the catalog would store",
          "Put credentials into the session's fs.* settings.");
    }
    if (location.isPresent() && store instanceof WarehouseStore warehouse) {
      warehouse.checkExternal(name, target);
    }
    return new TableStore.Entry(target, location.isEmpty());
  }

  private WriteResult createEmpty(
      TargetSpec target, Map<String, String> options, StructType columns) {
    if (columns.isEmpty()) {
      throw refusals.of(
          ErrorCode.SCHEMA_INVALID,
          "the statement has no columns, and there is no Delta table at '%s' to take them from"
              .formatted(target),
          "List the columns, or add AS SELECT.");
    }
    Map<String, String> properties = parse(options, Purpose.DEFINE).first().target().properties();
    StructType schema =
        TableUpkeep.withWriterColumn(DeltaRules.withoutCharTypes(columns), properties);
    new TableUpkeep(session, target)
        .check(
            new TableDefinition(schema, Layout.NONE, properties, Optional.empty()),
            new NamedTargets(session));
    options.put(SinkOptions.SCHEMA_DEFINITION.key(), schema.json());
    if (Arrays.stream(schema.fields())
        .anyMatch(field -> field.getCurrentDefaultValue().isDefined())) {
      options.putIfAbsent(
          SinkOptions.PROPERTY.keyFor("delta.feature.allowColumnDefaults"), "supported");
    }
    return OpenWrite.save(parse(options, Purpose.DEFINE), Statements.noRows(session, schema));
  }

  /** Names a table that is there already. What the statement says about it must be so. */
  private WriteResult adopt(TableStore.Entry entry, TableDefinition table, TargetSpec declared) {
    StructType columns = DeltaRules.withoutCharTypes(define.columns().orElseThrow());
    NamedTable found = NamedTable.load(session, define.name(), entry, Map.of()).orElseThrow();
    // toTable declares its stream's columns, which each batch is checked against anyway.
    if (define.isSql()
        && !columns.isEmpty()
        && !columns.catalogString().equalsIgnoreCase(found.schema().catalogString())
        && !columns.catalogString().equalsIgnoreCase(table.schema().catalogString())) {
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "the table at '%s' has the columns %s".formatted(entry.target(), found.schema().toDDL()),
          "Leave the columns out, or use CREATE OR REPLACE.");
    }
    if (!declared.layout().equals(Layout.NONE)
        && !declared.layout().toString().equalsIgnoreCase(table.layout().toString())) {
      throw refusals.of(
          ErrorCode.LAYOUT_INVALID,
          "the table at '%s' is %s".formatted(entry.target(), table.layout()),
          "Leave the layout out, or use CREATE OR REPLACE.");
    }
    Map<String, String> properties = new HashMap<>(declared.properties());
    declared.comment().ifPresent(comment -> properties.put(TableCatalog.PROP_COMMENT, comment));
    properties.entrySet().removeAll(found.properties().entrySet());
    if (!properties.isEmpty()) {
      TableChanges.alter(
          session,
          found,
          properties.entrySet().stream()
              .map(property -> TableChange.setProperty(property.getKey(), property.getValue()))
              .toList());
    }
    tables.settle();
    return WriteResult.NOTHING;
  }
}
