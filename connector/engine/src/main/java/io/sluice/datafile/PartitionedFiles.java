package io.sluice.datafile;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.ErrorCode;
import io.sluice.format.delta.protocol.DeltaRules;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.UnsafeKVExternalSorter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Sends each row to its partition's file in bounded memory. An open Parquet file buffers a row
 * group, so only a few partitions get one at once; the other rows are sorted, on disk if need be,
 * and written one partition at a time at the end.
 */
final class PartitionedFiles {
  private static final int OPEN_PARTITIONS = 4;

  private final FilePlan plan;
  private final TaskFiles files;
  private final StructType keySchema;
  private final @Nullable UnsafeProjection keyOf;
  private final Map<UnsafeRow, TaskFiles.Series> open = new HashMap<>();
  private TaskFiles.@Nullable Series current;
  private @Nullable UnsafeRow currentKey;
  private @Nullable UnsafeKVExternalSorter overflow;
  private @Nullable UnsafeProjection toUnsafe;

  PartitionedFiles(FilePlan plan, TaskFiles files) {
    this.plan = plan;
    this.files = files;
    this.keySchema =
        Columns.schemaOf(
            plan.partitionOrdinals().stream()
                .map(ordinal -> plan.schema().fields()[ordinal])
                .toList());
    this.keyOf =
        keySchema.isEmpty()
            ? null
            : RowProgram.columns(
                plan.schema(),
                plan.partitionOrdinals().stream().mapToInt(Integer::intValue).toArray());
  }

  void write(InternalRow row) throws IOException {
    if (keyOf == null) {
      if (current == null) {
        current = files.series(Map.of());
      }
      current.write(row);
      return;
    }
    UnsafeRow key = keyOf.apply(row);
    TaskFiles.Series series = open.get(key);
    if (series == null && open.size() < OPEN_PARTITIONS) {
      series = files.series(partitionValues(key));
      open.put(key.copy(), series);
    }
    if (series != null) {
      series.write(row);
      return;
    }
    if (overflow == null || toUnsafe == null) {
      overflow = sorter();
      toUnsafe = UnsafeProjection.create(plan.schema());
    }
    overflow.insertKV(key, row instanceof UnsafeRow unsafe ? unsafe : toUnsafe.apply(row));
  }

  List<NewFile> finish() throws IOException {
    files.closeAll();
    if (overflow != null) {
      UnsafeKVExternalSorter.KVSorterIterator rows = overflow.sortedIterator();
      while (rows.next()) {
        writeSorted(rows.getKey(), rows.getValue());
      }
      files.closeAll();
    }
    return files.written();
  }

  void abort() {
    files.deleteAll();
  }

  /** Its memory is Spark's, which spills it to disk, and frees it however the task ends. */
  private UnsafeKVExternalSorter sorter() throws IOException {
    return new UnsafeKVExternalSorter(
        keySchema,
        plan.schema(),
        SparkEnv.get().blockManager(),
        SparkEnv.get().serializerManager(),
        TaskContext.get().taskMemoryManager().pageSizeBytes(),
        Integer.MAX_VALUE,
        Long.MAX_VALUE);
  }

  private void writeSorted(UnsafeRow key, InternalRow row) throws IOException {
    if (current == null || !key.equals(currentKey)) {
      files.closeAll();
      currentKey = key.copy();
      current = files.series(partitionValues(key));
    }
    current.write(row);
  }

  private Map<String, String> partitionValues(UnsafeRow key) {
    Map<String, String> values = new LinkedHashMap<>();
    for (int index = 0; index < keySchema.size(); index++) {
      StructField column = keySchema.fields()[index];
      Object value = key.get(index, column.dataType());
      Object text = value instanceof byte[] bytes ? UTF8String.fromBytes(bytes) : value;
      if (text instanceof UTF8String string && !string.isValid()) {
        throw plan.refusal(
            ErrorCode.VALUE_INVALID,
            "partition column %s has a value that is not UTF-8, which no log or folder name can hold"
                .formatted(column.name()),
            "Partition by its hex() instead.");
      }
      values.put(
          plan.partitionNames().get(index),
          value == null ? null : DeltaRules.partitionText(value, column.dataType()));
    }
    return values;
  }
}
