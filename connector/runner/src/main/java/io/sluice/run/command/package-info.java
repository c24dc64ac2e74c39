/**
 * The runner's commands: run, reset, plan, and those of the quarantine.
 *
 * <p>Of its module it may use {@code run}, {@code run.edit}, {@code run.event}, {@code run.exec},
 * {@code run.repair}, {@code run.resume}, {@code run.source}, {@code run.state}, {@code run.step},
 * {@code run.tables} and {@code run.update}.
 */
@NullMarked
package io.sluice.run.command;

import org.jspecify.annotations.NullMarked;
