/**
 * The one model of a pipeline, as immutable records. Every front end produces it.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.pipeline;

import org.jspecify.annotations.NullMarked;
