package io.sluice.datafile;

import java.util.List;

/** Staged files that keep what their tasks reported. */
public abstract class ReportedFiles implements StagedOutput {
  private List<NewFile> files = List.of();

  @Override
  public void written(List<NewFile> byTasks) {
    files = List.copyOf(byTasks);
  }

  @Override
  public final List<NewFile> files() {
    return files;
  }

  /** Right for files that no commit takes where they lie. */
  @Override
  public void release() {
    discard();
  }
}
