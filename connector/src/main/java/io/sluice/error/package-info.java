/** Stable error codes, the exceptions that carry them, and what words their messages. */
@NullMarked
package io.sluice.error;

import org.jspecify.annotations.NullMarked;
