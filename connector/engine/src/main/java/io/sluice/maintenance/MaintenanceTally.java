package io.sluice.maintenance;

import io.sluice.format.delta.history.FileRewrite;
import io.sluice.storage.TargetLocation;
import io.sluice.storage.UnusedFiles;
import java.util.ArrayList;
import java.util.List;

/** The steps on one target so far. Garbage is deleted here, so that no dry run can delete any. */
final class MaintenanceTally {
  private final boolean isDryRun;
  private final List<String> notes = new ArrayList<>();
  private final List<Exception> failures = new ArrayList<>();
  private FileRewrite.Outcome compacted = FileRewrite.Outcome.NOTHING;
  private long vacuumed;
  private long abandoned;
  private long freedBytes;
  private long prunedKeys;

  MaintenanceTally(MaintenancePolicy policy) {
    this.isDryRun = policy.isDryRun();
  }

  /** A step's failure stops no other. */
  void attempt(TargetLocation.Action step) {
    try {
      step.run();
    } catch (Exception failure) { // Spark throws checked exceptions without declaring them.
      failures.add(failure);
    }
  }

  void vacuum(TargetLocation place, UnusedFiles files) {
    vacuumed += delete(place, files);
  }

  void removeAbandoned(TargetLocation place, UnusedFiles files) {
    abandoned += delete(place, files);
  }

  void compacted(FileRewrite.Outcome commit) {
    compacted = compacted.plus(commit);
  }

  void pruned(long keys) {
    prunedKeys += keys;
  }

  void note(String text) {
    notes.add(text);
  }

  static String files(long count) {
    return count + (count == 1 ? " file" : " files");
  }

  MaintenanceResult result() {
    return new MaintenanceResult(
        compacted.removed(),
        compacted.added(),
        vacuumed,
        abandoned,
        freedBytes,
        prunedKeys,
        List.copyOf(notes),
        List.copyOf(failures));
  }

  private long delete(TargetLocation place, UnusedFiles files) {
    if (!isDryRun) {
      files.delete(place);
    }
    freedBytes += files.bytes();
    return files.files();
  }
}
