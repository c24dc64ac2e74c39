package io.sluice.write.contract;

import io.sluice.testing.GeneratedCode;
import java.util.Map;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(GeneratedCode.class)
class KernelRouteTest extends SinkContract {
  @Override
  Map<String, String> forcingOptions() {
    return Map.of();
  }

  @Override
  String committer() {
    return "kernel";
  }
}
