/**
 * A sink's rows as Kafka's records, and the early check of the brokers.
 *
 * <p>Of its module it may use {@code catalyst} and {@code quality}.
 */
@NullMarked
package io.sluice.format.kafka;

import org.jspecify.annotations.NullMarked;
