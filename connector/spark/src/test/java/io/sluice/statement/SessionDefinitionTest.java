package io.sluice.statement;

class SessionDefinitionTest extends DefinitionContract {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
