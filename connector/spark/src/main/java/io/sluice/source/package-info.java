/**
 * The DataSource V2 classes of reads, batch writes and streams, and the rule that replaces a read.
 *
 * <p>Of its module it may use {@code catalog}, {@code stream} and {@code view}.
 */
@NullMarked
package io.sluice.source;

import org.jspecify.annotations.NullMarked;
