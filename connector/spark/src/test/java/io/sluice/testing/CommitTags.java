package io.sluice.testing;

import com.fasterxml.jackson.databind.JsonNode;
import io.sluice.stored.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;

/** The tags of a table's commits, as its log has them. */
public final class CommitTags {
  private CommitTags() {}

  public static JsonNode last(TestTable table) {
    return of(table, table.commits() - 1);
  }

  public static JsonNode of(TestTable table, long version) {
    try {
      for (String line :
          Files.readAllLines(table.folder().resolve("_delta_log/%020d.json".formatted(version)))) {
        if (Json.read(line).has("commitInfo")) {
          return Json.read(line).at("/commitInfo/tags");
        }
      }
      throw new AssertionError("Version " + version + " has no commitInfo");
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
