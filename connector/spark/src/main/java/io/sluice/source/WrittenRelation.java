package io.sluice.source;

import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.types.StructType;

/** What a data source must hand back after a write. Nothing reads it. */
public final class WrittenRelation extends BaseRelation {
  private final SQLContext context;
  private final StructType schema;

  public WrittenRelation(SQLContext context, StructType schema) {
    this.context = context;
    this.schema = schema;
  }

  @Override
  public SQLContext sqlContext() {
    return context;
  }

  @Override
  public StructType schema() {
    return schema;
  }
}
