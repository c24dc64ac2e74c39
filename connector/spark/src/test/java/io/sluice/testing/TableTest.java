package io.sluice.testing;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test an empty folder with a table that does not exist yet. */
public abstract class TableTest {
  protected Path lake;
  protected TestTable table;

  @BeforeEach
  void createLake(@TempDir Path folder) {
    lake = folder;
    table = tableAt(folder.resolve("orders"));
  }

  protected TestTable tableAt(Path folder) {
    return TestTable.local(folder);
  }
}
