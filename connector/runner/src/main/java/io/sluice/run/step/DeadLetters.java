package io.sluice.run.step;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.api.CustomWriter;
import io.sluice.catalyst.Expressions;
import io.sluice.pipeline.BuiltInStep;
import io.sluice.quality.RejectedRows;
import io.sluice.rescue.RescuedColumn;
import io.sluice.stored.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * The steps and writers of a Lakehouse Plumber quarantine. A rejected row waits in the dead-letter
 * table until someone marks it as fixed, is checked again, and returns through the outbox. The
 * tables hold people's fixes, so unlike a node's own they outlive every refresh.
 */
public final class DeadLetters {
  private static final String RESCUED = "_rescued_data";
  private static final String VERSION = "_dlq_version";
  public static final String FOLDER = "folder";
  private static final String SOURCE = "source_table";
  private static final DataType FIELDS =
      DataTypes.createMapType(DataTypes.StringType, DataTypes.VariantType);

  /** Spark's JSON would cut a time off after its milliseconds. */
  private static final Map<String, String> WHOLE_TIMES =
      Map.of(
          "timestampFormat",
          "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
          "timestampNTZFormat",
          "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
          "timeZone",
          "UTC");

  private DeadLetters() {}

  /** Takes quarantined rows to the dead-letter table. */
  public static final class Rejected implements CustomWriter {
    @Override
    public void write(Dataset<Row> rows, Context context) throws IOException {

      String source = argument(context, SOURCE);
      List<String> unhashed = List.of(Json.read(argument(context, "unhashed"), String[].class));
      List<Column> broken = new ArrayList<>();
      for (JsonNode rule : Json.read(argument(context, "rules"))) {
        String name = rule.get("name").asText();
        broken.add(
            functions.when(
                functions.array_contains(functions.col(RejectedRows.FAILED_RULES), name),
                functions.struct(
                    functions.lit(name).as("name"),
                    functions.lit(rule.get("expr").asText()).as("rule"))));
      }
      List<String> data = new ArrayList<>(List.of(rows.columns()));
      data.removeAll(List.of(RejectedRows.FAILED_RULES, RejectedRows.QUARANTINED_AT));
      Column rescued =
          data.contains(RESCUED) ? functions.col(RESCUED) : functions.lit(null).cast("string");
      Column hashed = jsonOf(data.stream().filter(name -> !unhashed.contains(name)));
      Column rules = functions.array_compact(functions.array(broken.toArray(Column[]::new)));
      Dataset<Row> letters =
          rows.select(
              functions
                  .xxhash64(functions.lit(source), hashed)
                  .cast("string")
                  .as(DeadLetterTable.KEY),
              functions.lit("quarantined").as("_dlq_status"),
              functions.current_timestamp().as("_dlq_timestamp"),
              rules.as("_dlq_failed_rules"),
              rescued.as("_dlq_rescued_data"),
              withRescued(jsonOf(data.stream().filter(name -> !name.equals(RESCUED))), rescued)
                  .as(DeadLetterTable.ROW));
      DeadLetterTable.letters(rows.sparkSession(), argument(context, FOLDER))
          .insert(source, firstOfEachKey(letters, functions.col("_dlq_timestamp")));
    }
  }

  /** Gives the fixes, in the columns of the rows that it is given. It reads none of those. */
  static Dataset<Row> fixes(SparkSession session, BuiltInStep.ReadFixes step, Dataset<Row> rows) {
    Dataset<Row> letters =
        DeadLetterTable.letters(session, step.folder())
            .read(step.sourceTable(), DeadLetterTable.runs(rows), Map.of("readChangeFeed", "true"))
            .where("_dlq_status = 'fixed'");
    Column version = functions.lit(0L);
    if (letters.isStreaming()) {
      letters = letters.where("_change_type IN ('insert', 'update_postimage')");
      version = functions.col("_commit_version");
    }
    Stream<Column> own =
        Stream.of(DeadLetterTable.KEY, DeadLetterTable.ROW, VERSION).map(functions::col);
    return letters
        .withColumn(VERSION, version)
        .select(Stream.concat(columnsOf(rows), own).toArray(Column[]::new));
  }

  /** Takes the fixes that pass the rules to the outbox. One that does not can be fixed again. */
  public static final class Outbox implements CustomWriter {
    @Override
    public void write(Dataset<Row> rows, Context context) {
      DeadLetterTable.outbox(rows.sparkSession(), argument(context, FOLDER))
          .insert(
              argument(context, SOURCE),
              firstOfEachKey(rows, functions.col(VERSION).desc())
                  .select(DeadLetterTable.KEY, DeadLetterTable.ROW)
                  .withColumn("_dlq_recycled_at", functions.current_timestamp()));
    }
  }

  /** Adds the outbox to the rows that passed. */
  static Dataset<Row> withRecycled(
      SparkSession session, BuiltInStep.AddRecycled step, Dataset<Row> rows) {
    return rows.union(
        DeadLetterTable.outbox(session, step.folder())
            .read(
                step.sourceTable(), DeadLetterTable.runs(rows), Map.of("skipChangeCommits", "true"))
            .select(columnsOf(rows).toArray(Column[]::new)));
  }

  private static String argument(CustomWriter.Context context, String name) {
    return Objects.requireNonNull(context.arguments().get(name));
  }

  private static Column jsonOf(Stream<String> columns) {
    return functions.to_json(functions.struct(Expressions.columns(columns)), WHOLE_TIMES);
  }

  /** A value that did not fit its column stands in its place, where it can be corrected. */
  private static Column withRescued(Column json, Column rescued) {

    Column saved =
        functions.map_filter(
            functions.try_parse_json(rescued).try_cast(FIELDS),
            (name, value) ->
                functions.not(name.isin(RescuedColumn.FILE_PATH, RescuedColumn.AFFECTED)));
    Column own = functions.parse_json(json);
    return functions.coalesce(
        functions.to_variant_object(
            functions.map_zip_with(
                own.cast(FIELDS), saved, (name, kept, lost) -> functions.coalesce(lost, kept))),
        own);
  }

  private static Stream<Column> columnsOf(Dataset<Row> rows) {
    Column row = functions.col(DeadLetterTable.ROW).try_cast(FIELDS);
    return Stream.of(rows.schema().fields())
        .map(
            field -> {
              Column value = functions.try_element_at(row, functions.lit(field.name()));
              return (field.dataType().equals(DataTypes.BinaryType)
                      ? functions.try_to_binary(value.try_cast("string"), functions.lit("base64"))
                      : value.try_cast(field.dataType().sql().replace(" NOT NULL", "")))
                  .as(field.name());
            });
  }

  private static Dataset<Row> firstOfEachKey(Dataset<Row> rows, Column order) {
    String rank = "_dlq_rank";
    return rows.withColumn(
            rank,
            functions.row_number().over(Window.partitionBy(DeadLetterTable.KEY).orderBy(order)))
        .where(rank + " = 1")
        .drop(rank);
  }
}
