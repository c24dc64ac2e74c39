/**
 * Reads a node's sources other than files: Kafka, JDBC, inline rows and custom readers.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.run.source;

import org.jspecify.annotations.NullMarked;
