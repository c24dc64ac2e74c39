package io.sluice.run.edit;

import io.sluice.pipeline.NodeSpec;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.Provenance;
import io.sluice.provenance.TargetProvenance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Tells a pipeline's own tables from those of others. */
public record Owners(PipelineSpec pipeline) {
  /** The table's owner, for people, unless that is this pipeline or nobody. */
  public Optional<String> otherOwnerOf(TargetProvenance.Found table) {
    if (table.owner().isPresent() && !table.owner().get().equals(pipeline.name())) {
      return table.owner().map("pipeline '%s'"::formatted);
    }
    return otherOwnerAt(table.record().map(Provenance::file).orElse(""));
  }

  /** The same for what the file at this {@link #routeTo route} has defined. */
  public Optional<String> otherOwnerAt(String route) {
    if (route.isEmpty() || pipeline.looseFiles().isEmpty()) {
      return Optional.empty();
    }
    Path file = pipeline.root().folder().resolve(route).normalize();
    // A file that is gone has been moved or renamed, or has left an orphan.
    return file.startsWith(pipeline.looseFiles().get().entry()) || !Files.exists(file)
        ? Optional.empty()
        : Optional.of("the pipeline of " + pipeline.names().shown(file.toString()));
  }

  /**
   * From the root, so that it stays when both move. Empty if the pipeline has a name of its own.
   */
  public String routeTo(NodeSpec node) {
    return pipeline
        .looseFiles()
        .map(files -> pipeline.root().folder().relativize(files.fileOf(node.location())).toString())
        .orElse("");
  }
}
