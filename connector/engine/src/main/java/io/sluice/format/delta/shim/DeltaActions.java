package io.sluice.format.delta.shim;

import io.sluice.datafile.NewFile;
import io.sluice.format.delta.action.Commit;
import io.sluice.interop.Scala;
import io.sluice.shim.Reflective;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.DummySnapshot;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.AddFile;

/** Makes those of delta-spark's objects whose constructors differ between Delta's versions. */
public final class DeltaActions {
  private DeltaActions() {}

  public static AddFile add(NewFile file, UnaryOperator<String> statisticsFilter) {
    return Reflective.construct(
        AddFile.class,
        file.path(),
        Scala.map(file.partitionValues()),
        file.bytes(),
        file.modified(),
        true,
        statisticsFilter.apply(file.statistics()));
  }

  public static AddFile withoutDataChange(AddFile file) {
    return copy(file, false, file.stats());
  }

  public static AddFile withStatistics(AddFile file, String statistics) {
    return statistics.equals(file.stats()) ? file : copy(file, file.dataChange(), statistics);
  }

  private static AddFile copy(AddFile file, boolean dataChange, String statistics) {
    return (AddFile)
        Reflective.call(
            file,
            "copy",
            file.path(),
            file.partitionValues(),
            file.size(),
            file.modificationTime(),
            dataChange,
            statistics);
  }

  public static DeltaOperations.Write write(Commit commit, boolean changesLayout) {
    return Reflective.construct(
        DeltaOperations.Write.class,
        commit.mode(),
        scala.Option.apply(Scala.seq(commit.definition().layout().partitionBy())),
        Scala.option(commit.history().predicate()),
        Scala.option(commit.history().userMetadata()),
        Scala.none(),
        Scala.option(changesLayout ? Optional.of(true) : Optional.empty()));
  }

  /** A table with the transaction's new metadata and protocol, and no files. */
  public static DummySnapshot emptySnapshotAfter(OptimisticTransaction transaction) {
    Object[] arguments =
        new Object[Reflective.longestConstructor(DummySnapshot.class).getParameterCount()];
    arguments[0] = transaction.deltaLog().logPath();
    arguments[1] = transaction.deltaLog();
    arguments[2] = transaction.metadata();
    arguments[3] = Scala.none(); // Later versions take domains here, and the protocol after them.
    arguments[arguments.length - 1] = scala.Option.apply(transaction.protocol());
    return Reflective.construct(DummySnapshot.class, arguments);
  }
}
