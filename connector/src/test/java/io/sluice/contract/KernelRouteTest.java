package io.sluice.contract;

import java.util.Map;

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
