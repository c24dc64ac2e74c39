/**
 * A target's folder on any store: atomic state files, the turn to commit, and the loop that retries
 * a commit.
 *
 * <p>Of its module it may use {@code catalyst}, {@code filesystem}, {@code format.delta.logstore}
 * and {@code shim}.
 */
@NullMarked
package io.sluice.storage;

import org.jspecify.annotations.NullMarked;
