package io.sluice.spec;

import static io.sluice.spec.OptionTrait.PER_RUN;
import static io.sluice.spec.OptionTrait.QUARANTINE_INHERITS;
import static io.sluice.spec.OptionTrait.STORED_VIEW;
import static io.sluice.spec.OptionTrait.VIRTUAL_VIEW;

/** What a write tells its target about where its rows come from. */
public final class ProvenanceOptions {
  public static final Option<String> RUN_ID =
      Option.ofText("run_id", "text")
          .describedAs("Names the run in the commit's tags. The runner sets its `update_id`.")
          .with(PER_RUN, VIRTUAL_VIEW, STORED_VIEW, QUARANTINE_INHERITS);

  /** The runner's own, for what a sink's record is to say. */
  public static final Option<String> STAMP = Option.ofText("__provenance", "JSON").with(PER_RUN);

  /** The stamp of the folder in which the runner leaves a write's rows for other nodes. */
  public static final String HANDOVER = "handover";

  private ProvenanceOptions() {}
}
