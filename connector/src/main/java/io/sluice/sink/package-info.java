/** One write's sequence: ownership, routing, reset and replay. */
@NullMarked
package io.sluice.sink;

import org.jspecify.annotations.NullMarked;
