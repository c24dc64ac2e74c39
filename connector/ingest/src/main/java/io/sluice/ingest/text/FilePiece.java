package io.sluice.ingest.text;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import java.io.Serializable;
import org.apache.hadoop.fs.Path;

/** The bytes of a file that one task answers for. A record belongs to the piece where it starts. */
public record FilePiece(Path file, long start, long end, long size) implements Serializable {
  public boolean isLast() {
    return end >= size;
  }

  public static PipelineException unreadable(Path file, String problem, String remedy) {
    return Refusals.reading(file.toUri().getPath()).of(ErrorCode.SOURCE_FAILED, problem, remedy);
  }

  /**
   * For a file that an option would make readable, so {@code ignoreCorruptFiles} must not skip it.
   */
  public static PipelineException unclear(Path file, String problem, String remedy) {
    return Refusals.reading(file.toUri().getPath()).of(ErrorCode.FILE_UNCLEAR, problem, remedy);
  }

  public static boolean isUnclear(Throwable failure) {
    return failure instanceof PipelineException own && own.code() == ErrorCode.FILE_UNCLEAR;
  }
}
