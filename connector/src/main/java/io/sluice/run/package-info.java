/** Runs a pipeline's nodes. They write only through {@code format("pipeline")}. */
@NullMarked
package io.sluice.run;

import org.jspecify.annotations.NullMarked;
