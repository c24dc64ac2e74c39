package io.sluice.run.event;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.provenance.Input;
import io.sluice.provenance.ScannedInput;
import io.sluice.run.source.Failures;
import io.sluice.run.state.RunState;
import java.util.Optional;

/** Adds to what a commit says of an input the names that the project knows it and its files by. */
record InputNames(PipelineSpec pipeline, String reader) {
  ObjectNode of(ScannedInput scanned) {
    Optional<String> above = nodeThatLeft(scanned.name());
    ObjectNode json = scanned.toJson();
    json.put("name", above.map(node -> "this run's rows of " + node).orElse(shown(scanned.name())));
    if (scanned.input() instanceof Input.Files files && above.isEmpty()) {
      ArrayNode paths = json.putArray("paths");
      files.paths().stream().limit(EventLog.MOST_FILES).map(this::shown).forEach(paths::add);
      json.put("more_paths", files.paths().size() - paths.size());
    }
    return json;
  }

  /** The files in which a node hands its rows over are gone after the run. */
  private Optional<String> nodeThatLeft(String folder) {
    return local(folder).startsWith(RunState.fileOf(pipeline, ".rows") + "/")
        ? Optional.of(String.join(" or ", pipeline.lineageOf(reader).handedOver()))
        : Optional.empty();
  }

  private String shown(String path) {
    String own = local(path);
    return own.equals(pipeline.names().folder().toString())
        ? "."
        : Failures.hide(pipeline.names().shown(own), pipeline.secrets());
  }

  private static String local(String path) {
    return path.replaceFirst("^file:(//)?(?=/)", "");
  }
}
