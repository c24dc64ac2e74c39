/**
 * What a run that failed or was killed leaves for the next one to complete.
 *
 * <p>Of its module it may use {@code run.state}.
 */
@NullMarked
package io.sluice.run.resume;

import org.jspecify.annotations.NullMarked;
