package io.sluice.maintenance;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.format.delta.history.StreamPosition;
import io.sluice.format.delta.log.DeltaSnapshot;
import io.sluice.format.delta.table.DeltaTarget;
import io.sluice.spec.Format;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TargetSpec;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestFiles;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Maintains a table at a time of the test's choosing. */
abstract class MaintenanceTest extends TableTest {
  static final Duration WEEK = Duration.ofDays(7);

  List<StreamPosition> streams = List.of();
  Optional<Duration> stateAge = Optional.empty();
  List<SinkSpec> sinks = List.of();

  @Override
  protected TestTable tableAt(Path folder) {
    return TestTable.remote(folder);
  }

  MaintenanceResult maintain(TestTable which, Duration fromNow) {
    return maintain(which, Instant.now().plus(fromNow));
  }

  MaintenanceResult maintain(TestTable which, Instant now) {
    MaintenanceResult result = run(TargetSpec.at(which.path(), Format.DELTA, Map.of()), now, false);
    assertThat(result.failures()).isEmpty();
    return result;
  }

  /** After a dry run, which must foretell it and touch nothing. */
  MaintenanceResult maintainAsForetold(Instant now) {
    List<String> before = TestFiles.listing(lake);
    MaintenanceResult foretold =
        run(TargetSpec.at(table.path(), Format.DELTA, Map.of()), now, true);
    assertThat(TestFiles.listing(lake)).isEqualTo(before);
    assertThat(maintain(table, now)).isEqualTo(foretold);
    return foretold;
  }

  MaintenanceResult run(TargetSpec target, Instant now, boolean isDryRun) {
    return new TargetMaintenance(
            session(),
            new MaintenancePolicy(now, Optional.empty(), false, WEEK, stateAge, 1 << 20, isDryRun))
        .run(target, sinks, id -> streams);
  }

  static Dataset<Row> rows(int... ids) {
    return TestSpark.ids(ids).coalesce(1);
  }

  static DeltaSnapshot snapshot(TestTable which) {
    return new DeltaTarget(session(), TargetSpec.at(which.path(), Format.DELTA, Map.of())).latest();
  }

  static List<String> idsByFile(TestTable which) {
    return TestTable.text(
        which
            .read()
            .groupBy(functions.input_file_name())
            .agg(functions.expr("sort_array(collect_list(id)) AS ids"))
            .select("ids"));
  }
}
