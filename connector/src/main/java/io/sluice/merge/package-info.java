/** Change data capture: events become rows, in a way that does not depend on their order. */
@NullMarked
package io.sluice.merge;

import org.jspecify.annotations.NullMarked;
