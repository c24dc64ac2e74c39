package io.sluice.statement;

@Tag("slow")
class SessionDefinitionTest extends DefinitionContract {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
