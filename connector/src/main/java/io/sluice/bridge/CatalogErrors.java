package io.sluice.bridge;

import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;

/** The exceptions by which a catalog tells Spark that a name is unknown. */
public final class CatalogErrors {
  private CatalogErrors() {}

  /** Always throws; the result lets a caller write {@code throw}. */
  public static RuntimeException noSuchTable(Identifier table) {
    return unchecked(new NoSuchTableException(table));
  }

  /** Always throws, likewise. */
  public static RuntimeException noSuchNamespace(String[] namespace) {
    return unchecked(new NoSuchNamespaceException(namespace));
  }

  /** They are checked exceptions of Spark's analyzer, which only this package may name. */
  private static RuntimeException unchecked(Exception failure) {
    return org.apache.commons.lang3.exception.ExceptionUtils.rethrow(failure);
  }
}
