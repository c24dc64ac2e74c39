/** Sinks as DataSource V2 tables. */
@NullMarked
package io.sluice.table;

import org.jspecify.annotations.NullMarked;
