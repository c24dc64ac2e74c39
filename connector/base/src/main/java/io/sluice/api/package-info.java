/**
 * What users implement, and the results that they receive. All of it is public API.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.api;

import org.jspecify.annotations.NullMarked;
