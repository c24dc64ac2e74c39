package io.sluice.write.quarantine;

import io.sluice.quality.RejectedRows;
import io.sluice.storage.TargetVersion;
import io.sluice.write.ownership.WriterTransactions;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.StructType;

/**
 * Selects the earlier rejects that a partial overwrite replaces.
 *
 * <p>Their values are not enough, since a reject may have NULL or nonsense in the very columns that
 * define the part. So the quarantine records, as a transaction id for each part, the {@code
 * _quarantined_at} of that part's last overwrite. Unlike a file's tag, that survives OPTIMIZE.
 *
 * @param name the same for every overwrite of this part
 * @param rejectedAt the {@code _quarantined_at} of this write's rejects
 * @param byValue for a quarantine's columns, the condition that a reject's values lie in the part
 */
record OverwrittenPart(String name, long rejectedAt, Function<StructType, Column> byValue) {
  /** The rejects of the part's last overwrite, and any others whose values lie in the part. */
  Column rejects(StructType columns, TargetVersion quarantine, WriterTransactions markers) {
    return ofLastOverwrite(quarantine, markers).or(byValue.apply(columns));
  }

  Column ofLastOverwrite(TargetVersion quarantine, WriterTransactions markers) {
    return RejectedRows.ofWrite(quarantine.marker(id(markers)));
  }

  /** The marker to record with this write's rejects. */
  Map<String, Long> marker(WriterTransactions markers) {
    return Map.of(id(markers), rejectedAt);
  }

  private String id(WriterTransactions markers) {
    return markers.prefix()
        + "sluice.part."
        + UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8));
  }
}
