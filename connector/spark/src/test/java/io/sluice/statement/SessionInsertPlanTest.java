package io.sluice.statement;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class SessionInsertPlanTest extends InsertPlanTest {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
