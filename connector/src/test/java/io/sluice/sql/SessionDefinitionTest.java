package io.sluice.sql;

class SessionDefinitionTest extends DefinitionContract {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
