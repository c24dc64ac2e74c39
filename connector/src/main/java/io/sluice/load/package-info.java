/** All parsing: options and definitions in, specs or located errors out. */
@NullMarked
package io.sluice.load;

import org.jspecify.annotations.NullMarked;
