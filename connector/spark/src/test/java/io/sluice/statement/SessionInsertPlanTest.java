package io.sluice.statement;

@Tag("slow")
class SessionInsertPlanTest extends InsertPlanTest {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
