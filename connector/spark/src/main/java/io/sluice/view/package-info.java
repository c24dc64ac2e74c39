/**
 * A session's virtual views: their plans, their rules, and the analyzer rule that resolves their
 * names.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.view;

import org.jspecify.annotations.NullMarked;
