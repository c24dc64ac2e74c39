/** What users receive from Sluice. */
@NullMarked
package io.sluice.api;

import org.jspecify.annotations.NullMarked;
