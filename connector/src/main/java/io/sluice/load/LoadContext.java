package io.sluice.load;

/** What every parser of one pipeline's parts needs. */
record LoadContext(String pipelineName, Places places, Warehouse warehouse, Problems problems) {}
