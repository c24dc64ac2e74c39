package io.sluice.statement;

class SessionInsertPlanTest extends InsertPlanTest {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
