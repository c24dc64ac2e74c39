package io.sluice.catalog;

import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * The exceptions by which a catalog tells Spark that a name is unknown or taken. They are checked
 * exceptions of Spark's analyzer, which only this package may name. Each method throws; its result
 * lets a caller write {@code throw}.
 */
public final class CatalogErrors {
  private CatalogErrors() {}

  public static RuntimeException noSuchTable(Identifier table) {
    return ExceptionUtils.rethrow(new NoSuchTableException(table));
  }

  public static RuntimeException tableExists(Identifier table) {
    return ExceptionUtils.rethrow(new TableAlreadyExistsException(table));
  }

  public static RuntimeException noSuchNamespace(String[] namespace) {
    return ExceptionUtils.rethrow(new NoSuchNamespaceException(namespace));
  }

  public static RuntimeException namespaceExists(String[] namespace) {
    return ExceptionUtils.rethrow(new NamespaceAlreadyExistsException(namespace));
  }

  public static RuntimeException namespaceNotEmpty(String[] namespace) {
    return ExceptionUtils.rethrow(new NonEmptyNamespaceException(namespace));
  }
}
