package io.sluice.format.delta.read;

import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.FileOptions;
import io.sluice.storage.StateFile;
import java.io.IOException;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.sources.DeltaDataSource;
import org.apache.spark.sql.delta.sources.DeltaSource;
import org.apache.spark.sql.execution.streaming.Source;
import org.apache.spark.sql.sources.StreamSourceProvider;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.Tuple2;
import scala.collection.immutable.Map;

/**
 * Streams a shared table, and checks whose rows the checkpoint has followed. With a {@link #TAG}
 * the source is a {@link WriterSource}, and otherwise Delta's own. Only {@link DeltaRead} names
 * this format.
 */
public final class WriterSourceProvider implements StreamSourceProvider {
  static final String TAG = "sluice.tag";
  static final String WRITER = "sluice.writer";

  private final DeltaDataSource delta = new DeltaDataSource();

  /** What the checkpoint remembers. */
  record Followed(String writer) {}

  @Override
  public Tuple2<String, StructType> sourceSchema(
      SQLContext context, Option<StructType> schema, String provider, Map<String, String> options) {
    // Under Delta's name, so that Delta checks its schema tracking options.
    Tuple2<String, StructType> plain = delta.sourceSchema(context, schema, provider, options);
    if (!options.contains(TAG)) {
      return plain;
    }
    return new Tuple2<>(
        plain._1(), plain._2().add(WriterSource.OWNED_FILE, DataTypes.BooleanType, false));
  }

  @Override
  public Source createSource(
      SQLContext context,
      String metadataPath,
      Option<StructType> schema,
      String provider,
      Map<String, String> options) {
    Refusals refusals = Refusals.reading(options.apply("path"));
    String writer = options.apply(WRITER);
    try {
      claimCheckpoint(
          context.sparkSession(), new Path(metadataPath, "writer.json"), writer, refusals);
    } catch (IOException failure) {
      throw refusals.of(
          ErrorCode.STORAGE_FAILED,
          "the stream's checkpoint cannot be used: " + Refusals.reason(failure),
          "Check that its storage is reachable.",
          failure);
    }
    DeltaSource plain =
        (DeltaSource) delta.createSource(context, metadataPath, schema, provider, options);
    return options.contains(TAG)
        ? new WriterSource(plain, options.apply(TAG), writer, refusals)
        : plain;
  }

  /**
   * A writer's offsets have passed over all others' rows. The writer is "" for the whole table,
   * whose checkpoint has skipped nothing and so serves any read.
   */
  private static void claimCheckpoint(
      SparkSession session, Path file, String writer, Refusals refusals) throws IOException {
    StateFile<Followed> state =
        new StateFile<>(
            session, file, new FileOptions("delta", java.util.Map.of()), Followed.class);
    String earlier = state.read().map(Followed::writer).orElse(null);
    if (earlier == null && !writer.isEmpty()) {
      state.write(new Followed(writer));
    }
    if (earlier != null && !earlier.equals(writer)) {
      throw refusals.of(
          ErrorCode.CHECKPOINT_CONFLICT,
          "the checkpoint follows writer '%s', but the read names %s"
              .formatted(earlier, writer.isEmpty() ? "no writer" : "'" + writer + "'"),
          "Give this stream a checkpoint of its own.");
    }
  }
}
