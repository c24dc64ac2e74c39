package io.sluice.catalog;

import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.types.StructType;

/**
 * A view as the catalog describes it. It has no scan: the analyzer has replaced a view's name
 * before a query could ask for one.
 */
record DescribedView(
    String name, Supplier<StructType> currentSchema, Map<String, String> properties)
    implements Table {
  @Override
  @SuppressWarnings("deprecation") // Still abstract in effect: columns() is derived from it.
  public StructType schema() {
    return currentSchema.get();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of();
  }
}
