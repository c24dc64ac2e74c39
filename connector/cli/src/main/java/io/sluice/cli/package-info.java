/**
 * The {@code sluice} command and its arguments.
 *
 * <p>Of its module it may use {@code cli.output}, {@code cli.session} and {@code report}.
 */
@NullMarked
package io.sluice.cli;

import org.jspecify.annotations.NullMarked;
