/**
 * Names of tables and columns, and their quoting, so that a user's name stays a name.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.name;

import org.jspecify.annotations.NullMarked;
