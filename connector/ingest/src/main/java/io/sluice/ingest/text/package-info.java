/**
 * Cuts text files into pieces and lines.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.ingest.text;

import org.jspecify.annotations.NullMarked;
