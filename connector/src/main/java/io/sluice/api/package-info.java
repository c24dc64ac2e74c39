/** What users implement, and the results that they receive. */
@NullMarked
package io.sluice.api;

import org.jspecify.annotations.NullMarked;
