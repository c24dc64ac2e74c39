/**
 * Every use of Spark's and Delta's internals, so that a new version of either touches only this.
 */
@NullMarked
package io.sluice.bridge;

import org.jspecify.annotations.NullMarked;
