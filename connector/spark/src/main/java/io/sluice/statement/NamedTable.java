package io.sluice.statement;

import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.Layouts;
import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.TableStore;
import io.sluice.catalyst.Catalogs;
import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Sessions;
import io.sluice.format.delta.command.DeltaCommands;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.read.DeltaRead;
import io.sluice.options.ReadParser;
import io.sluice.options.ReadRequest;
import io.sluice.options.StoredOptions;
import io.sluice.source.PipelineTable;
import io.sluice.source.PipelineWriteBuilder;
import io.sluice.source.Reads;
import io.sluice.spec.Layout;
import io.sluice.spec.ReadOptions;
import io.sluice.spec.ReadSpec;
import io.sluice.spec.SinkOptions;
import io.sluice.spec.TableDirectory;
import io.sluice.spec.TargetSpec;
import io.sluice.stream.StreamSink;
import io.sluice.write.TableUpkeep;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * A catalog's table as Spark sees it: without its writer column, unless a query names that.
 *
 * @param travel the read options that select its version; none for the latest
 */
public record NamedTable(
    String name,
    TargetSpec target,
    boolean isManaged,
    TableDefinition definition,
    StructType schema,
    Optional<String> writerColumn,
    boolean isGuarded,
    Catalogs.Name place,
    Map<String, String> travel)
    implements GovernedTable {
  private record WriterColumn(String name) implements MetadataColumn {
    @Override
    public DataType dataType() {
      return DataTypes.StringType;
    }

    @Override
    public String comment() {
      return "The writer that owns the row";
    }
  }

  public static Map<String, String> asOf(String version) {
    return Map.of(ReadOptions.VERSION_AS_OF.key(), version);
  }

  public static Map<String, String> asOf(long microseconds) {
    return Map.of(
        ReadOptions.TIMESTAMP_AS_OF.key(),
        Instant.EPOCH.plus(microseconds, ChronoUnit.MICROS).toString());
  }

  /** Empty if there is no table at the entry's place. */
  public static Optional<NamedTable> load(
      SparkSession session,
      Catalogs.Name name,
      TableStore.Entry entry,
      Map<String, String> travel) {
    TableUpkeep upkeep = new TableUpkeep(session, entry.target());
    TableDefinition table =
        travel.isEmpty()
            ? upkeep.definition().orElse(null)
            : definitionAsOf(session, entry, travel);
    if (table == null) {
      return Optional.empty();
    }
    Optional<String> writer = upkeep.writerColumn(table);
    List<StructField> visible =
        Arrays.stream(DeltaCommands.visible(session, table.schema()).fields())
            .filter(field -> !(field.dataType() instanceof NullType))
            .filter(field -> writer.filter(field.name()::equalsIgnoreCase).isEmpty())
            .toList();
    return Optional.of(
        new NamedTable(
            name.toString(),
            entry.target(),
            entry.isManaged(),
            table,
            Columns.schemaOf(visible),
            writer,
            upkeep.isShared(table)
                || StoredOptions.governsRows(StoredOptions.in(table.properties())),
            name,
            travel));
  }

  private static TableDefinition definitionAsOf(
      SparkSession session, TableStore.Entry entry, Map<String, String> travel) {
    ReadSpec read = ReadParser.parse(request(entry.target(), travel, false), TableDirectory.NONE);
    return new DeltaRead(session, (ReadSpec.Delta) read, false).definition();
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return writerColumn.stream().map(WriterColumn::new).toArray(MetadataColumn[]::new);
  }

  @Override
  public Transform[] partitioning() {
    Layout layout = definition.layout();
    return Layouts.toTransforms(
        new Layout(
            layout.partitionBy().stream().filter(this::isVisible).toList(),
            layout.clusterBy().stream().filter(this::isVisible).toList()));
  }

  /** Those with which {@code CREATE TABLE} would make such a table again. */
  @Override
  public Map<String, String> properties() {
    Map<String, String> shown = new HashMap<>(definition.properties());
    shown.keySet().removeIf(key -> key.startsWith("sluice."));
    if (writerColumn.isPresent() && !StoredOptions.shares(shown)) {
      shown.put(SinkOptions.WRITER_COLUMN.key(), writerColumn.get());
    }
    definition.comment().ifPresent(comment -> shown.put(TableCatalog.PROP_COMMENT, comment));
    shown.put(TableCatalog.PROP_PROVIDER, "pipeline");
    shown.put(TableCatalog.PROP_LOCATION, target.toString());
    shown.put(
        isManaged ? TableCatalog.PROP_IS_MANAGED_LOCATION : TableCatalog.PROP_EXTERNAL, "true");
    return shown;
  }

  @Override
  public Set<TableCapability> capabilities() {
    Set<TableCapability> all =
        EnumSet.of(TableCapability.BATCH_READ, TableCapability.STREAMING_WRITE);
    all.addAll(PipelineTable.WRITABLE);
    return all;
  }

  @Override
  public Dataset<Row> rows(SparkSession session, Map<String, String> options, boolean streaming) {
    Map<String, String> all = new HashMap<>(options);
    all.putAll(travel);
    return Reads.loadStored(session, request(target, all, streaming));
  }

  @Override
  public NamedTargets tables(SparkSession session) {
    NamedTargets tables = new NamedTargets(session);
    tables.add(place, new TableStore.Entry(target, isManaged));
    return tables;
  }

  @Override
  public StreamSink streamSink(SparkSession session) {
    return new TableStream(session, this);
  }

  /** DESCRIBE EXTENDED builds a scan too, but does not run it. */
  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return () ->
        new Scan() {
          @Override
          public StructType readSchema() {
            return schema;
          }

          @Override
          public Batch toBatch() {
            throw Sessions.needsExtension("A read of " + name);
          }
        };
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new PipelineWriteBuilder(name, PipelineWriteBuilder.Replaces.NOTHING, write -> {});
  }

  @Override
  public String toString() {
    return name;
  }

  private boolean isVisible(String column) {
    return writerColumn.filter(column::equalsIgnoreCase).isEmpty();
  }

  private static ReadRequest request(
      TargetSpec target, Map<String, String> options, boolean streaming) {
    Map<String, String> all = new HashMap<>(target.storageOptions());
    all.putAll(options);
    return new ReadRequest(all, List.of(target.path()), Optional.empty(), streaming);
  }
}
