package io.sluice.datafile;

import java.io.IOException;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.UnsafeKVExternalSorter;
import org.apache.spark.sql.types.StructType;

/** Groups a task's rows by key in memory that Spark manages, and spills them to disk past it. */
public final class RowSorter {
  private final UnsafeKVExternalSorter sorter;
  private final UnsafeProjection toUnsafe;

  /** Takes each row with its key. Both are reused by the next call. */
  public interface Receiver {
    void accept(UnsafeRow key, InternalRow row) throws IOException;
  }

  public RowSorter(StructType keySchema, StructType rowSchema) throws IOException {
    SparkEnv environment = SparkEnv.get();
    sorter =
        new UnsafeKVExternalSorter(
            keySchema,
            rowSchema,
            environment.blockManager(),
            environment.serializerManager(),
            TaskContext.get().taskMemoryManager().pageSizeBytes(),
            Integer.MAX_VALUE,
            Long.MAX_VALUE);
    toUnsafe = UnsafeProjection.create(rowSchema);
  }

  public void add(UnsafeRow key, InternalRow row) throws IOException {
    sorter.insertKV(key, row instanceof UnsafeRow unsafe ? unsafe : toUnsafe.apply(row));
  }

  /** Spark frees the sorter when the task ends, however it ends. */
  public void drain(Receiver receiver) throws IOException {
    UnsafeKVExternalSorter.KVSorterIterator rows = sorter.sortedIterator();
    while (rows.next()) {
      receiver.accept(rows.getKey(), rows.getValue());
    }
  }
}
