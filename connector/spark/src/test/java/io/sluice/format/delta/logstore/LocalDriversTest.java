package io.sluice.format.delta.logstore;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plain Delta takes no lock of Sluice's, so only the log store keeps its commits apart. */
@Tag("slow")
class LocalDriversTest {
  @Test
  void sluiceAndPlainDeltaInTwoProcessesLoseNoCommit(@TempDir Path folder)
      throws IOException, InterruptedException {
    Driver.checkTwo(folder.resolve("lake").toString(), Map.of(), folder);
  }
}
