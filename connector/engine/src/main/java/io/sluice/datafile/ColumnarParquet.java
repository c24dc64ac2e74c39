package io.sluice.datafile;

import io.sluice.catalyst.Columns;
import io.sluice.interop.Scala;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.hadoop.codec.CodecConfig;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.execution.datasources.parquet.ParquetWriteSupport;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Writes the Parquet file that Spark's writer would, with the same encoders. Spark takes each row
 * apart field by field; here the encoders get a few hundred values of one column at a time. Columns
 * that are no {@link FlatColumn} still go Spark's way, into the same row groups.
 */
final class ColumnarParquet implements DataFormat.Output {
  private static final Set<String> KNOWN_SETTINGS =
      Set.of(
          ParquetOutputFormat.BLOCK_SIZE,
          ParquetOutputFormat.COMPRESSION,
          ParquetOutputFormat.JOB_SUMMARY_LEVEL,
          ParquetOutputFormat.WRITER_VERSION,
          ParquetOutputFormat.WRITE_SUPPORT_CLASS);
  private static final long MEBIBYTE = 1 << 20;
  private static final long HEAP = Runtime.getRuntime().maxMemory();
  private static final AtomicInteger OPEN_FILES = new AtomicInteger();

  private final Shared shared;
  private final ParquetProperties properties = ParquetProperties.builder().build();
  private final FlatColumn[] columns;
  private final Optional<Others> others;
  private final CodecFactory codecs;
  private final ParquetFileWriter file;
  private @Nullable RowGroup group;
  private boolean isBroken;
  private boolean isClosed;

  /** What is the same for all files of a task, and costly to work out. */
  static final class Shared {
    private final Configuration configuration;
    private final CompressionCodecName codec;
    private final StructType schema;
    private final WriteSupport.WriteContext context;

    Shared(TaskAttemptContext task, StructType schema) {
      this.configuration = task.getConfiguration();
      this.codec = CodecConfig.from(task).getCodec();
      this.schema = schema;
      this.context = new ParquetWriteSupport().init(configuration);
    }

    private Optional<FlatColumn> flat(int ordinal) {
      return FlatColumn.of(
          ordinal, schema.fields()[ordinal].dataType(), context.getSchema().getType(ordinal));
    }
  }

  /** The columns that Spark's own code writes. */
  private record Others(
      ParquetWriteSupport support, MessageType stored, ProjectingInternalRow row) {}

  /** Fails if the file exists. */
  ColumnarParquet(Shared shared, Path path) throws IOException {
    this.shared = shared;
    List<FlatColumn> flat = new ArrayList<>();
    List<Integer> rest = new ArrayList<>();
    for (int index = 0; index < shared.schema.size(); index++) {
      int ordinal = index;
      shared.flat(ordinal).ifPresentOrElse(flat::add, () -> rest.add(ordinal));
    }
    this.columns = flat.toArray(FlatColumn[]::new);
    this.others = rest.isEmpty() ? Optional.empty() : Optional.of(othersOf(shared, rest));
    this.codecs = new CodecFactory(shared.configuration, properties.getPageSizeThreshold());
    this.file =
        new ParquetFileWriter(
            HadoopOutputFile.fromPath(path, shared.configuration),
            shared.context.getSchema(),
            ParquetFileWriter.Mode.CREATE,
            ParquetOutputFormat.getLongBlockSize(shared.configuration),
            ParquetWriter.MAX_PADDING_SIZE_DEFAULT,
            null,
            properties);
    file.start();
    OPEN_FILES.incrementAndGet();
  }

  /** Any other of Parquet's settings, such as encryption or bloom filters, needs Spark's writer. */
  static boolean honours(Map<String, String> settings) {
    return ParquetWriteSupport.class
            .getName()
            .equals(settings.get(ParquetOutputFormat.WRITE_SUPPORT_CLASS))
        && ParquetProperties.DEFAULT_WRITER_VERSION
            .toString()
            .equals(settings.get(ParquetOutputFormat.WRITER_VERSION))
        && !settings.containsKey(ParquetWriteSupport.SPARK_VARIANT_SHREDDING_SCHEMA())
        && settings.keySet().stream()
            .allMatch(key -> !key.startsWith("parquet.") || KNOWN_SETTINGS.contains(key));
  }

  @Override
  public void write(InternalRow row) throws IOException {
    if (isBroken) {
      throw new IOException("An earlier row was written only in part");
    }
    isBroken = true;
    if (group == null) {
      group = new RowGroup();
    }
    if (group.addAndIsFull(row)) {
      endGroup();
    }
    isBroken = false;
  }

  /** After a failed write some columns may lack a value, so the file gets no footer. */
  @Override
  public void close() throws IOException {
    if (isClosed) {
      return;
    }
    isClosed = true;
    try (file) {
      if (isBroken) {
        throw new IOException("A row was written only in part");
      }
      endGroup();
      file.end(new HashMap<>(shared.context.getExtraMetaData()));
    } finally {
      OPEN_FILES.decrementAndGet();
      codecs.release();
    }
  }

  private static Others othersOf(Shared shared, List<Integer> ordinals) {
    StructType schema =
        Columns.schemaOf(ordinals.stream().map(at -> shared.schema.fields()[at]).toList());
    Configuration own = new Configuration(shared.configuration);
    ParquetWriteSupport.setSchema(schema, own);
    ParquetWriteSupport support = new ParquetWriteSupport();
    return new Others(
        support,
        support.init(own).getSchema(),
        new ProjectingInternalRow(schema, Scala.<Object>seq(ordinals).toIndexedSeq()));
  }

  private void endGroup() throws IOException {
    if (group != null) {
      group.end();
      group = null;
    }
  }

  /** Rows that are encoded, and held in memory until the group ends. */
  private final class RowGroup {
    private final ColumnChunkPageWriteStore pages;
    private final ColumnWriteStore store;
    private final ColumnWriter[] writers;
    private final Optional<RecordConsumer> consumer;
    private final long wantedBytes;
    private long rows;
    private int waitingRows;
    private long waitingBytes;

    RowGroup() throws IOException {
      MessageType stored = shared.context.getSchema();
      pages =
          new ColumnChunkPageWriteStore(
              codecs.getCompressor(shared.codec),
              stored,
              properties.getAllocator(),
              properties.getColumnIndexTruncateLength(),
              properties.getPageWriteChecksumEnabled());
      store = properties.newColumnWriteStore(stored, pages, pages);
      writers =
          Arrays.stream(columns)
              .map(
                  column ->
                      store.getColumnWriter(
                          stored.getColumnDescription(new String[] {column.name()})))
              .toArray(ColumnWriter[]::new);
      consumer =
          others.map(
              rest -> new ColumnIOFactory().getColumnIO(rest.stored()).getRecordWriter(store));
      others.ifPresent(rest -> rest.support().prepareForWrite(consumer.orElseThrow()));
      wantedBytes =
          Math.min(
              file.getNextRowGroupSize(),
              ParquetOutputFormat.getLongBlockSize(shared.configuration));
    }

    boolean addAndIsFull(InternalRow row) {
      for (FlatColumn column : columns) {
        waitingBytes += column.take(row, waitingRows);
      }
      rows++;
      // The store must have every value when it decides where pages end.
      boolean drains =
          ++waitingRows == FlatColumn.CAPACITY
              || waitingBytes > MEBIBYTE
              || store.isColumnFlushNeeded();
      if (drains) {
        drain();
      }
      if (others.isPresent()) {
        others.get().row().project(row);
        others.get().support().write(others.get().row()); // It ends the record too.
      } else {
        store.endRecord();
      }
      return drains && store.getBufferedSize() >= Math.min(wantedBytes, shareOfHeap());
    }

    void end() throws IOException {
      try (pages;
          store) {
        drain();
        consumer.ifPresent(RecordConsumer::flush);
        file.startBlock(rows);
        store.flush();
        pages.flushToFileWriter(file);
        file.endBlock();
      }
    }

    private void drain() {
      for (int index = 0; index < columns.length; index++) {
        columns[index].drain(writers[index], waitingRows);
      }
      waitingRows = 0;
      waitingBytes = 0;
    }

    /** All open files together keep to half of it. */
    private long shareOfHeap() {
      return Math.max(MEBIBYTE, HEAP / 2 / OPEN_FILES.get());
    }
  }
}
