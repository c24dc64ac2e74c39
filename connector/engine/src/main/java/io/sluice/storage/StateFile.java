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
import java.util.Optional;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** One record that a file stream keeps, as JSON with the version of its format. */
public final class StateFile<T> {
  private static final ObjectReader STRICT =
      Json.reader().with(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES);

  private final Storage storage;
  private final Class<T> type;
  private final Refusals refusals;

  public StateFile(SparkSession session, Path file, FileOptions options, Class<T> type)
      throws IOException {
    this.storage = new Storage(session, file.toString(), options.values());
    this.type = type;
    this.refusals = Refusals.reading(file.toString());
  }

  public Optional<T> read() throws IOException {
    try {
      Optional<String> text = storage.readText(storage.root());
      return text.isEmpty()
          ? Optional.empty()
          : Optional.of(
              StoredFormat.SOURCE_STATE.read(text.get(), storage.root().toString(), type, STRICT));
    } catch (JsonProcessingException | ChecksumException damaged) {
      throw refusals.of(
          ErrorCode.SOURCE_FAILED,
          "the stream's stored state is damaged",
          "Restore the file, or delete it and run a full refresh.",
          damaged);
    }
  }

  /** Readers see the old record or the new. */
  public void write(T value) throws IOException {
    storage.replace(storage.root(), StoredFormat.SOURCE_STATE.write(value));
  }
}
