package io.sluice.source;

import java.util.function.Consumer;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.SupportsDynamicOverwrite;
import org.apache.spark.sql.connector.write.SupportsOverwrite;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.sources.Filter;

/** Learns from Spark which rows a write replaces. Building has no effect on the table. */
public record PipelineWriteBuilder(String table, Replaces replaces, Consumer<PipelineWrite> onBuilt)
    implements SupportsTruncate, SupportsOverwrite, SupportsDynamicOverwrite {
  /** What Spark has asked for. */
  public enum Replaces {
    NOTHING,
    MATCHING,
    PARTITIONS,
    EVERYTHING
  }

  @Override
  public WriteBuilder truncate() {
    return replacing(Replaces.EVERYTHING);
  }

  @Override
  public WriteBuilder overwriteDynamicPartitions() {
    return replacing(Replaces.PARTITIONS);
  }

  @Override
  public boolean canOverwrite(Predicate[] predicates) {
    return true;
  }

  /**
   * The write applies the condition itself, because filters may hold only a part of it: Spark drops
   * the side of an OR that it cannot translate.
   */
  @Override
  public WriteBuilder overwrite(Filter[] filters) {
    return replacing(Replaces.MATCHING);
  }

  @Override
  public Write build() {
    PipelineWrite write = new PipelineWrite(table, replaces);
    onBuilt.accept(write);
    return write;
  }

  private WriteBuilder replacing(Replaces rows) {
    return new PipelineWriteBuilder(table, rows, onBuilt);
  }
}
