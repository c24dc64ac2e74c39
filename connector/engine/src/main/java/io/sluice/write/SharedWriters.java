package io.sluice.write;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.name.Names;
import io.sluice.spec.TargetSpec;
import io.sluice.write.ownership.Owner;
import io.sluice.write.ownership.StoredSharing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** The writers of a shared table. */
public final class SharedWriters {
  public static final StructType COLUMNS =
      StructType.fromDDL(
          "writer_id STRING, rows BIGINT, files BIGINT, last_write TIMESTAMP, predicate STRING");

  private final SparkSession session;
  private final TargetSpec target;
  private final StoredSharing sharing;

  /** Refuses a table that is not shared. */
  public SharedWriters(SparkSession session, TargetSpec target, Refusals refusals) {
    TableUpkeep upkeep = new TableUpkeep(session, target);
    Optional<TableDefinition> table = upkeep.definition();
    if (table.filter(upkeep::isShared).isEmpty()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it is not shared, so it has no writers",
          "Name a shared table, or leave the writer out.");
    }
    this.session = session;
    this.target = target;
    this.sharing = StoredSharing.of(table, refusals);
  }

  /** The options by which a write names one of them. */
  public Map<String, String> optionsOf(String writer) {
    return sharing.optionsOf(writer);
  }

  /**
   * By id, with those that have no rows left but are still in the log. Rows that nobody owns have
   * no id.
   */
  public List<Row> list() {
    Map<String, String> predicates = new HashMap<>();
    sharing.claims().forEach(claim -> predicates.put(claim.writer(), claim.where()));
    Dataset<Row> counts =
        session
            .read()
            .format("delta")
            .options(target.storageOptions())
            .load(target.path())
            .select(
                sharing.ownerOfRow(session).as("writer_id"), functions.input_file_name().as("file"))
            .groupBy("writer_id")
            .agg(
                functions.count("*").as("rows"),
                functions.count_distinct(functions.col("file")).as("files"));
    return counts
        .join(lastWrites(), new String[] {"writer_id"}, "full")
        .na()
        .fill(0L)
        .orderBy(functions.asc_nulls_last("writer_id"))
        .collectAsList()
        .stream()
        .map(
            row ->
                RowFactory.create(
                    row.get(0),
                    row.get(1),
                    row.get(2),
                    row.get(3),
                    predicates.get(row.getString(0))))
        .toList();
  }

  private Dataset<Row> lastWrites() {
    return session
        .read()
        .options(target.storageOptions())
        .schema("commitInfo STRUCT<timestamp: BIGINT, tags: MAP<STRING, STRING>>")
        .json(Names.literalGlob(target.path()) + "/_delta_log/[0-9]*.json")
        .groupBy(
            functions
                .try_element_at(functions.col("commitInfo.tags"), functions.lit(Owner.TAG))
                .as("writer_id"))
        .agg(functions.timestamp_millis(functions.max("commitInfo.timestamp")).as("last_write"))
        .where("writer_id IS NOT NULL");
  }
}
