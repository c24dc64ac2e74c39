/**
 * What a pipeline reads and writes, and how its runs went: as records, as diagrams and as HTML.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.report;

import org.jspecify.annotations.NullMarked;
