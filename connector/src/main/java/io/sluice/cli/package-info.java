/** The {@code sluice} command: its arguments, its embedded Spark and its terminal output. */
@NullMarked
package io.sluice.cli;

import org.jspecify.annotations.NullMarked;
