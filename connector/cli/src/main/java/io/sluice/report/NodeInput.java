package io.sluice.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sluice.run.event.EventLog;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * What a node has read of one source in a run.
 *
 * @param json as in the event {@code flow_inputs}
 */
public record NodeInput(ObjectNode json) {
  /** A table's name, a folder, or the kind of a source that has neither. */
  public String name() {
    String name = json.path("name").asText();
    return name.isEmpty() ? json.path("source").asText("files") : name;
  }

  /** Such as "version 3" or "2 new files". */
  public String extent() {
    return switch (json.path("kind").asText()) {
      case "table" -> "version " + json.path("version").asLong();
      case "commits" -> versions() + (json.path("partial").asBoolean() ? ", the last in part" : "");
      case "files" -> Figures.plural(count(), isStream() ? "new file" : "file");
      default -> "version unknown";
    };
  }

  /** The first of its files. */
  public List<String> paths() {
    return json.path("paths").valueStream().map(JsonNode::asText).toList();
  }

  /** How many of its files the event log does not name. */
  public long morePaths() {
    return json.path("more_paths").asLong();
  }

  boolean isStream() {
    return json.path("stream").asBoolean();
  }

  /** The same for each batch of a stream, whose files may be in another folder each time. */
  List<String> key() {
    String kind = json.path("kind").asText();
    return List.of(kind, kind.equals("files") ? "" : name(), json.path("id").asText());
  }

  /** A stream's, with its next batch. */
  NodeInput plus(NodeInput next) {
    ObjectNode sum = json.deepCopy();
    if (sum.has("last")) {
      sum.put("last", next.json.path("last").asLong());
      sum.put("partial", next.json.path("partial").asBoolean());
    } else if (sum.has("files")) {
      ArrayNode paths = sum.withArrayProperty("paths");
      next.paths().stream()
          .limit(Math.max(0, EventLog.MOST_FILES - paths.size()))
          .forEach(paths::add);
      String shared = StringUtils.getCommonPrefix(name() + "/", next.name() + "/");
      sum.put("name", shared.substring(0, Math.max(0, shared.lastIndexOf('/'))));
      sum.put("files", count() + next.count());
      sum.put("more_paths", count() + next.count() - paths.size());
      sum.remove("digest"); // It was of one batch.
    }
    return new NodeInput(sum);
  }

  private long count() {
    return json.path("files").asLong();
  }

  private String versions() {
    long last = json.path("last").asLong();
    if (!json.has("first")) {
      return "up to version " + last;
    }
    long first = json.path("first").asLong();
    return first >= last
        ? "new in version " + last
        : "new in versions %d to %d".formatted(first, last);
  }
}
