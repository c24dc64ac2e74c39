/**
 * Lets Delta's own SQL commands run on catalog tables, where they cannot skip a rule.
 *
 * <p>Of its module it may use {@code catalog}.
 */
@NullMarked
package io.sluice.format.delta.command;

import org.jspecify.annotations.NullMarked;
