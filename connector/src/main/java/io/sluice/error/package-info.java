/** Stable error codes, and the exception that carries them. */
@NullMarked
package io.sluice.error;

import org.jspecify.annotations.NullMarked;
