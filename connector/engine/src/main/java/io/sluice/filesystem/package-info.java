/**
 * Hadoop's file systems and the local disk: folders, paths, the file lock and atomic files.
 *
 * <p>It uses no other package of its module.
 */
@NullMarked
package io.sluice.filesystem;

import org.jspecify.annotations.NullMarked;
