package io.sluice.run.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.filesystem.AtomicFile;
import io.sluice.stored.Json;
import io.sluice.stored.StoredFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The runner's own small JSON files, each with the number of its format. */
public final class StateFiles {
  private static final String CHECK_ROOT = "Check the root's permissions and free space.";
  private static final ObjectReader STRICT =
      Json.reader().with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);

  private StateFiles() {}

  /** The remedy is for a file that is damaged. */
  public static <T> T read(Path file, StoredFormat format, Class<T> type, String remedy) {
    try {
      return format.read(Files.readString(file), file.toString(), type, STRICT);
    } catch (IOException damaged) {
      throw Refusals.reading(file.toString())
          .of(ErrorCode.STATE_INVALID, Refusals.reason(damaged), remedy, damaged);
    }
  }

  /** A crash leaves the old content or the new. */
  public static void write(Path file, StoredFormat format, Object content) {
    try {
      AtomicFile.replace(file, file.getFileName() + ".next", format.write(content).getBytes(UTF_8));
    } catch (IOException refused) {
      throw Refusals.ofFile("write", file, refused, CHECK_ROOT);
    }
  }

  public static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException refused) {
      throw Refusals.ofFile("delete", file, refused, CHECK_ROOT);
    }
  }
}
