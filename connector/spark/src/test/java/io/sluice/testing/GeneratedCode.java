package io.sluice.testing;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Has Spark compile projections, as it does for users. Tests of the row path ask for this. The
 * others interpret them, since generating code for Delta's log would take a fifth of their time.
 */
public final class GeneratedCode implements BeforeAllCallback, AfterAllCallback {
  static final String SETTING = "spark.sql.codegen.factoryMode";
  static final String INTERPRETED = "NO_CODEGEN";

  @Override
  public void beforeAll(ExtensionContext context) {
    TestSpark.session().conf().set(SETTING, "FALLBACK");
  }

  @Override
  public void afterAll(ExtensionContext context) {
    TestSpark.session().conf().set(SETTING, INTERPRETED);
  }
}
