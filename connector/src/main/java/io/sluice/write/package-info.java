/** Thin adapters between Spark's DataSource V2 write interfaces and a sink. */
@NullMarked
package io.sluice.write;

import org.jspecify.annotations.NullMarked;
