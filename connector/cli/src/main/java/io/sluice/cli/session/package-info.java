/**
 * The embedded Spark of a command, with its jars and its log.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.cli.session;

import org.jspecify.annotations.NullMarked;
