/** Small applications that write through {@code format("pipeline")}. */
@NullMarked
package io.sluice.examples;

import org.jspecify.annotations.NullMarked;
