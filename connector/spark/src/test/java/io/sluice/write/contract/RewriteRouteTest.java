package io.sluice.write.contract;

import java.util.Map;
import org.junit.jupiter.api.Tag;

/** Our writer does not name files this way, so delta-spark rewrites the staged ones. */
@Tag("slow")
class RewriteRouteTest extends SinkContract {
  @Override
  Map<String, String> forcingOptions() {
    return Map.of("metadata.properties.delta.randomizeFilePrefixes", "true");
  }

  @Override
  String committer() {
    return "delta-spark";
  }
}
