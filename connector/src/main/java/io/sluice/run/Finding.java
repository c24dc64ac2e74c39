package io.sluice.run;

import java.util.Optional;

/** One thing that is not as a fixture expects. The message starts with a file and a line. */
public record Finding(String message, Optional<RowDiff> rows) {}
