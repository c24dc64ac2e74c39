/**
 * Table names: the warehouse's folders, the metastore, stored views, and the table that a catalog
 * gives Spark.
 *
 * <p>Of its module it may use {@code stream} and {@code view}.
 */
@NullMarked
package io.sluice.catalog;

import org.jspecify.annotations.NullMarked;
