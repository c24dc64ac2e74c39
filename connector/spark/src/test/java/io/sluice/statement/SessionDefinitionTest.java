package io.sluice.statement;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class SessionDefinitionTest extends DefinitionContract {
  @Override
  protected String catalog() {
    return "spark_catalog";
  }
}
