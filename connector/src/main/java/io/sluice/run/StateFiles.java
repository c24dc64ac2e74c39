package io.sluice.run;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;

/** The runner's own small JSON files, each with the number of its format. */
final class StateFiles {
  private static final ObjectMapper JSON = new ObjectMapper();

  private StateFiles() {}

  /** The remedy is for a file that is damaged. */
  static <T> T read(Path file, int format, Class<T> type, String remedy) {
    try {
      JsonNode stored = JSON.readTree(Files.readString(file));
      if (stored.path("format").asInt() > format) {
        throw new PipelineException(
            ErrorCode.STATE_INVALID,
            "'%s' has format %s, from a newer Sluice.".formatted(file, stored.path("format")),
            "Use that version.");
      }
      return type.cast(
          JSON.readerFor(type)
              .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
              .readValue(stored.toString()));
    } catch (IOException damaged) {
      throw new PipelineException(
          ErrorCode.STATE_INVALID,
          "Cannot read '%s': %s.".formatted(file, Refusals.reason(damaged)),
          remedy,
          damaged);
    }
  }

  /** A crash leaves the old content or the new. */
  static void write(Path file, Object content) {
    Path next = file.resolveSibling(file.getFileName() + ".next");
    try {
      Files.write(
          next,
          JSON.writeValueAsBytes(content),
          StandardOpenOption.CREATE,
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.WRITE,
          StandardOpenOption.DSYNC);
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException refused) {
      throw refusal("write", file, refused);
    }
  }

  static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException refused) {
      throw refusal("delete", file, refused);
    }
  }

  private static PipelineException refusal(String verb, Path file, IOException refused) {
    return new PipelineException(
        ErrorCode.STORAGE_FAILED,
        "Cannot %s '%s': %s.".formatted(verb, file, refused),
        "Check the root's permissions and free space.",
        refused);
  }
}
