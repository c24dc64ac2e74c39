package io.sluice.run.tables;

import java.util.List;
import java.util.Optional;

/**
 * A table, folder or stored view that a pipeline made, still owns and no longer writes; or the rows
 * of a former writer of a shared table. No text holds a secret.
 *
 * @param kind table, folder, quarantine or view
 * @param commands those that settle it, each without the program's name and the pipeline
 * @param description the whole of it in one line
 */
public record Orphan(
    String name, String kind, Optional<String> writer, List<String> commands, String description) {}
