/** Entry points: the data source, the session extension and the sink API. */
@NullMarked
package io.sluice;

import org.jspecify.annotations.NullMarked;
