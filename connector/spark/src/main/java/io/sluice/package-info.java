/**
 * Entry points: the data source, the catalog, the session extension and the sink API.
 *
 * <p>Of its module it may use {@code catalog}, {@code format.delta.command}, {@code source}, {@code
 * statement}, {@code stream} and {@code view}.
 */
@NullMarked
package io.sluice;

import org.jspecify.annotations.NullMarked;
