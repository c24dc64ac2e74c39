/**
 * The Python process of a pipeline, which is attached to this JVM.
 *
 * <p>Of its module it may use {@code run.exec}, {@code run.source}, {@code run.state} and {@code
 * run.step}.
 */
@NullMarked
package io.sluice.run.python;

import org.jspecify.annotations.NullMarked;
