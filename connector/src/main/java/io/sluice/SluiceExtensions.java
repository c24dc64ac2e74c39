package io.sluice;

import io.sluice.bridge.DeltaExtension;
import io.sluice.bridge.StreamStarts;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/** Spark loads this into every new session, so that an application has nothing to configure. */
public final class SluiceExtensions implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    DeltaExtension.install(extensions);
    StreamStarts.install(extensions);
    return BoxedUnit.UNIT;
  }
}
