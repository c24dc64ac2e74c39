/** Delta tables and folders of files: definitions, data files, statistics and commits. */
@NullMarked
package io.sluice.target;

import org.jspecify.annotations.NullMarked;
