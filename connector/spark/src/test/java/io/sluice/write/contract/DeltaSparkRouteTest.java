package io.sluice.write.contract;

import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Kernel refuses a table with a CHECK constraint, so delta-spark commits our files. */
@Tag("slow")
class DeltaSparkRouteTest extends SinkContract {
  @Override
  Map<String, String> forcingOptions() {
    return Map.of("metadata.properties.delta.constraints.bounded", "id < 1000");
  }

  @Override
  String committer() {
    return "delta-spark";
  }
}
