/**
 * Hadoop's file systems and the local disk: folders, paths and the file lock.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.filesystem;

import org.jspecify.annotations.NullMarked;
