package io.sluice.run.event;

import org.jspecify.annotations.Nullable;

/** Whose an event is. One of the update as a whole has no node. */
public record EventOrigin(
    String pipelineId,
    String pipeline,
    String update,
    @Nullable String nodeId,
    @Nullable String node,
    @Nullable String dataset) {}
