/** Expectations: compiled once, evaluated once for each row, and tallied. */
@NullMarked
package io.sluice.quality;

import org.jspecify.annotations.NullMarked;
