/**
 * Reads a Databricks bundle, and gives one of its pipelines as one of its targets has it. No
 * workspace is asked.
 *
 * <p>Of its module it may use {@code definition}, {@code definition.yaml} and {@code pipeline}.
 */
@NullMarked
package io.sluice.frontend.bundle;

import org.jspecify.annotations.NullMarked;
