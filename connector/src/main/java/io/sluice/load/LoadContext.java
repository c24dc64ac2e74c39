package io.sluice.load;

import io.sluice.spec.PipelineSpec;

/** What every parser of one pipeline's parts needs. */
record LoadContext(
    String pipelineName,
    PipelineSpec.Root root,
    Places places,
    Warehouse warehouse,
    Extensions extensions,
    Problems problems) {}
