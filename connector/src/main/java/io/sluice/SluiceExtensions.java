package io.sluice;

import io.sluice.bridge.DeltaExtension;
import io.sluice.bridge.ReadRule;
import io.sluice.bridge.StreamStarts;
import io.sluice.bridge.ViewRule;
import io.sluice.table.Reads;
import io.sluice.table.Views;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/** Spark loads this into every new session, so that an application has nothing to configure. */
public final class SluiceExtensions implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    DeltaExtension.install(extensions);
    StreamStarts.install(extensions);
    ReadRule.install(extensions, PipelineSource.NAME, PipelineSource.class, Reads::load);
    ViewRule.install(extensions, PipelineCatalog.class, Views::read);
    return BoxedUnit.UNIT;
  }
}
