package io.sluice.provenance.resume;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.Plans;
import io.sluice.error.Refusals;
import io.sluice.provenance.Digest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A folder of Parquet files that has a hash of each row of a batch, and none of their values. It
 * exists only whole.
 */
public record RowHashes(Path folder) {
  private static final String HASH = "_sluice_hash";
  private static final String COPIES = "_sluice_copies";
  private static final String COPY = "_sluice_copy";
  private static final String COLUMNS = "_sluice_columns";
  private static final Map<String, String> EXACT_TIMES =
      Map.of(
          "timeZone", "UTC",
          "timestampFormat", "yyyy-MM-dd HH:mm:ss.SSSSSSXXX",
          "timestampNTZFormat", "yyyy-MM-dd HH:mm:ss.SSSSSS");

  /** Those whose values are the same when a row is read again. */
  static List<String> columnsOf(Dataset<Row> rows, String[] stamps) {
    Set<String> changing = new HashSet<>(ClockUse.ofChance(Plans.of(rows)).stamps());
    changing.addAll(List.of(stamps));
    return Stream.of(rows.schema().fields())
        .filter(
            column ->
                !(column.dataType() instanceof StructType struct)
                    || Collections.disjoint(List.of(struct.fieldNames()), ClockUse.FILE_STATE))
        .map(StructField::name)
        .filter(name -> !changing.contains(name))
        .toList();
  }

  /** One hash for all the rows, in any order. */
  static String digestOf(Dataset<Row> rows, List<String> columns) {
    Column number = functions.xxhash64(textOf(columns)).cast("DECIMAL(20)");
    return Digest.ofText(
        rows.select(functions.count(lit(1)), functions.sum(number)).first().toString());
  }

  public boolean exists() {
    return Files.isDirectory(folder);
  }

  /** The rows beyond the hashed ones. Of equal rows, as many go as there were. */
  public Dataset<Row> subtractFrom(Dataset<Row> rows) {
    Dataset<Row> hashes = rows.sparkSession().read().parquet("file:" + folder);
    List<Row> first = hashes.select(COLUMNS).takeAsList(1);
    if (first.isEmpty()) {
      return rows;
    }
    List<String> columns =
        first.get(0).<String>getList(0).stream()
            .filter(name -> Columns.find(rows.schema(), name).isPresent())
            .toList();
    return rows.withColumn(HASH, hashOf(columns))
        .withColumn(COPY, functions.row_number().over(Window.partitionBy(HASH).orderBy(HASH)))
        .join(hashes.groupBy(HASH).agg(functions.count(lit(1)).as(COPIES)), HASH, "left")
        .where(col(COPY).gt(functions.coalesce(col(COPIES), lit(0))))
        .drop(HASH, COPY, COPIES);
  }

  /** Writes them beside the folder. */
  void draft(Dataset<Row> rows, List<String> columns) {
    rows.select(hashOf(columns).as(HASH), lit(columns.toArray(String[]::new)).as(COLUMNS))
        .write()
        .mode("overwrite")
        .parquet("file:" + draft());
  }

  void publish() {
    try {
      Files.move(draft(), folder, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException failure) {
      throw new Refusals("write", folder.toString()).ofStorage(failure);
    }
  }

  private Path draft() {
    return folder.resolveSibling(folder.getFileName() + ".draft");
  }

  private static Column hashOf(List<String> columns) {
    return functions.unhex(functions.md5(textOf(columns)));
  }

  /** JSON stays the same when a number's type is widened. */
  private static Column textOf(List<String> columns) {
    Stream<Column> values = columns.stream().map(name -> Expressions.column(name).as(name));
    return functions.to_json(
        functions.struct(Stream.concat(Stream.of(lit(0)), values).toArray(Column[]::new)),
        EXACT_TIMES);
  }
}
