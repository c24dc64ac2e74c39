package io.sluice.sql;

class SessionInsertPlanTest extends InsertPlanTest {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
