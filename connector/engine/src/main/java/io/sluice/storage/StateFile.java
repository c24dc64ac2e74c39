package io.sluice.storage;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectReader;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.spec.FileOptions;
import io.sluice.stored.Json;
import io.sluice.stored.StoredFormat;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.util.Optional;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOSupplier;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/**
 * One record, as JSON with the version of its format. A reader, or a crash, finds the old record or
 * the new.
 */
public final class StateFile<T> {
  private static final ObjectReader STRICT =
      Json.reader()
          .with(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
          .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES);

  private final String place;
  private final StoredFormat format;
  private final Class<T> type;
  private final String remedy;
  private final IOSupplier<Optional<String>> load;
  private final IOConsumer<String> replace;

  /** A file stream's, on any storage. */
  public StateFile(SparkSession session, Path file, FileOptions options, Class<T> type)
      throws IOException {
    this(
        new Storage(session, file.toString(), options.values()),
        file,
        StoredFormat.SOURCE_STATE,
        type,
        "Restore the file, or delete it and run a full refresh.");
  }

  /** One on that storage. The remedy is for a file that is damaged. */
  public StateFile(Storage storage, Path file, StoredFormat format, Class<T> type, String remedy) {
    Path qualified = storage.files().makeQualified(file);
    this.place = file.toString();
    this.format = format;
    this.type = type;
    this.remedy = remedy;
    this.load = () -> storage.readText(qualified);
    this.replace = text -> storage.replace(qualified, text);
  }

  /** One on this machine, which needs no session. */
  public StateFile(java.nio.file.Path file, StoredFormat format, Class<T> type, String remedy) {
    this.place = file.toString();
    this.format = format;
    this.type = type;
    this.remedy = remedy;
    this.load = () -> Files.exists(file) ? Optional.of(Files.readString(file)) : Optional.empty();
    this.replace = text -> Storage.replaceOnDisk(file, file.getFileName() + ".next", text);
  }

  /** Empty if it is missing. */
  public Optional<T> read() {
    try {
      Optional<String> text = load.get();
      return text.isEmpty()
          ? Optional.empty()
          : Optional.of(format.read(text.get(), place, type, STRICT));
    } catch (JsonProcessingException | ChecksumException | CharacterCodingException damaged) {
      throw Refusals.reading(place)
          .of(
              isOfStream() ? ErrorCode.SOURCE_FAILED : ErrorCode.STATE_INVALID,
              "the stored state is damaged: " + Refusals.reason(damaged),
              remedy,
              damaged);
    } catch (IOException failure) {
      throw failed("read", failure);
    }
  }

  public void write(T value) {
    try {
      replace.accept(format.write(value));
    } catch (IOException failure) {
      throw failed("write", failure);
    }
  }

  private boolean isOfStream() {
    return format == StoredFormat.SOURCE_STATE;
  }

  private RuntimeException failed(String action, IOException failure) {
    // Spark stops a stream by an interrupt, and would take any other wrapper for its failure.
    boolean isInterrupt =
        failure instanceof InterruptedIOException || failure instanceof ClosedByInterruptException;
    return isOfStream() && isInterrupt
        ? new UncheckedIOException(failure)
        : new Refusals(action, place).ofStorage(failure);
  }
}
