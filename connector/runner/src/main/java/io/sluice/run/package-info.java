/**
 * The public pipeline API. The packages below it may use only its options and results.
 *
 * <p>Of its module it may use {@code run.command}, {@code run.exec}, {@code run.python}, {@code
 * run.source}, {@code run.state}, {@code run.step} and {@code run.update}.
 */
@NullMarked
package io.sluice.run;

import org.jspecify.annotations.NullMarked;
