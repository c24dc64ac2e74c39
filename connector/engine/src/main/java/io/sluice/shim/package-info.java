/**
 * Only what differs between the supported versions of Spark, and the check of the versions.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.shim;

import org.jspecify.annotations.NullMarked;
