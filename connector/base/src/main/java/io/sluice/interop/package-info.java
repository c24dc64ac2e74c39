/**
 * Java beside Scala: conversions of collections, and checked exceptions that pass undeclared.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.interop;

import org.jspecify.annotations.NullMarked;
