/**
 * Judges what has changed in a node since it last wrote, by the provenance of its sinks.
 *
 * <p>Of its module it may use {@code run.state}.
 */
@NullMarked
package io.sluice.run.edit;

import org.jspecify.annotations.NullMarked;
