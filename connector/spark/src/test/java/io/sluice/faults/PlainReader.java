package io.sluice.faults;

import io.delta.kernel.Scan;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.data.ScanStateRow;
import io.delta.kernel.internal.util.Utils;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import io.sluice.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/** Reads ids with no code of Sluice's and no Spark job, so that thousands of reads are cheap. */
final class PlainReader {
  private static final Engine ENGINE = DefaultEngine.create(new Configuration());

  private PlainReader() {}

  /** Those of each version of a table, by Delta Kernel. */
  static List<List<Integer>> versions(TestTable table) throws IOException {
    List<List<Integer>> versions = new ArrayList<>();
    long commits = table.commits();
    for (long version = 0; version < commits; version++) {
      versions.add(
          idsOf(
              TableManager.loadSnapshot(table.folder().toString())
                  .atVersion(version)
                  .build(ENGINE)));
    }
    return versions;
  }

  /** Those in the visible files of a folder of CSV files with one column. */
  static List<Integer> files(TestTable folder) throws IOException {
    List<Integer> ids = new ArrayList<>();
    for (String name : folder.entries()) {
      if (!name.startsWith("_") && !name.startsWith(".")) {
        Files.readAllLines(folder.folder().resolve(name)).stream()
            .filter(line -> !line.equals("id"))
            .forEach(line -> ids.add(Integer.valueOf(line)));
      }
    }
    return ids.stream().sorted().toList();
  }

  private static List<Integer> idsOf(Snapshot snapshot) throws IOException {
    Scan scan = snapshot.getScanBuilder().build();
    Row state = scan.getScanState(ENGINE);
    int column = snapshot.getSchema().indexOf("id");
    List<Integer> ids = new ArrayList<>();
    for (Row file : Utils.intoRows(scan.getScanFiles(ENGINE)).toInMemoryList()) {
      FileStatus status = InternalScanFileUtils.getAddFileStatus(file);
      try (CloseableIterator<FilteredColumnarBatch> batches =
          Scan.transformPhysicalData(
              ENGINE,
              state,
              file,
              ENGINE
                  .getParquetHandler()
                  .readParquetFiles(
                      Utils.singletonCloseableIterator(status),
                      ScanStateRow.getPhysicalDataReadSchema(state),
                      Optional.empty())
                  .map(FileReadResult::getData))) {
        Utils.intoRows(batches).forEachRemaining(row -> ids.add(row.getInt(column)));
      }
    }
    return ids.stream().sorted().toList();
  }
}
