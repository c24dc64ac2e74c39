package io.sluice.provenance;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.stored.Json;

/**
 * What a running write or micro-batch has read of one source.
 *
 * @param name for people: the path of a table or folder; empty if the source tells none
 * @param isStream whether it is only what was new for this micro-batch
 */
public record ScannedInput(String name, boolean isStream, Input input) {
  /** Without any name or path, which could hold a secret or a partition's value. */
  public ObjectNode toJson() {
    ObjectNode json = Json.object();
    if (input instanceof Input.Table table) {
      json.put("kind", "table").put("id", table.id()).put("version", table.version());
    } else if (input instanceof Input.Commits commits) {
      json.put("kind", "commits").put("id", commits.id());
      commits.first().ifPresent(first -> json.put("first", first));
      json.put("last", commits.last()).put("partial", commits.isPartial());
    } else if (input instanceof Input.Files files) {
      json.put("kind", "files").put("files", files.paths().size()).put("digest", files.digest());
    } else {
      json.put("kind", "unknown").put("source", ((Input.Unversioned) input).name());
    }
    return json.put("stream", isStream);
  }
}
