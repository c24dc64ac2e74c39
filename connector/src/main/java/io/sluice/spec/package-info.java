/** Immutable descriptions of what a user asked for, and the option declarations. */
@NullMarked
package io.sluice.spec;

import org.jspecify.annotations.NullMarked;
