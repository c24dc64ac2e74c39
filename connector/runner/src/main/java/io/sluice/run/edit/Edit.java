package io.sluice.run.edit;

import io.sluice.error.ErrorCode;

/**
 * One difference between a node and what last filled its sink.
 *
 * @param what a clause for people, which holds no literal of the query
 * @param code that of the error, if it stops a run
 */
public record Edit(String what, Effect effect, ErrorCode code) {
  /** What a run does about it. */
  public enum Effect {
    /** The node replaces its rows anyway, or only has another input. */
    NONE,
    /** It holds for new rows. */
    NEW_ROWS,
    /** A stop, unless the user keeps the rows. */
    STOP_OR_KEEP,
    /** The same, and the stream then starts from a new checkpoint. */
    STOP_OR_RESTART,
    /** A stop that only a refresh gets past. */
    STOP
  }

  Edit(String what, Effect effect) {
    this(what, effect, ErrorCode.DEFINITION_CHANGED);
  }

  boolean stops(boolean keepsRows) {
    return effect == Effect.STOP || (isKeepable() && !keepsRows);
  }

  boolean isKeepable() {
    return effect == Effect.STOP_OR_KEEP || effect == Effect.STOP_OR_RESTART;
  }
}
