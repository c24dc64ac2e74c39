package io.sluice.datafile;

import java.util.List;

/**
 * The files that a write's tasks make for one purpose, from their plan to their commit or removal.
 */
public interface StagedOutput {
  FilePlan plan();

  /** Takes the files of the tasks that succeeded. */
  void written(List<NewFile> byTasks);

  List<NewFile> files();

  /** After a commit: removes the files if it did not take them. */
  void release();

  /** After a failure: also finds the files of tasks that never reported theirs. */
  void discard();
}
