/**
 * What commands print: tables, progress, summaries, JSON and JUnit files.
 *
 * <p>Of its module it may use {@code cli.session} and {@code report}.
 */
@NullMarked
package io.sluice.cli.output;

import org.jspecify.annotations.NullMarked;
