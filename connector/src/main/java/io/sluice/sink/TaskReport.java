package io.sluice.sink;

import io.sluice.bridge.NewFile;
import io.sluice.quality.RuleTally;
import java.io.Serializable;
import java.util.List;

/** What one successful task attempt did. */
public record TaskReport(
    long rowsIn, long dropped, List<NewFile> kept, List<NewFile> rejected, List<RuleTally> tallies)
    implements Serializable {}
