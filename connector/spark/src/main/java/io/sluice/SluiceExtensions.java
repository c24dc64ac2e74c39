package io.sluice;

import io.sluice.catalog.GovernedTable;
import io.sluice.catalog.StoredViewRule;
import io.sluice.catalog.Views;
import io.sluice.format.delta.command.DeltaCommands;
import io.sluice.format.delta.protocol.DeltaExtension;
import io.sluice.format.delta.read.InputScans;
import io.sluice.format.delta.read.Metastore;
import io.sluice.ingest.scan.HiddenColumns;
import io.sluice.shim.HintRules;
import io.sluice.shim.Versions;
import io.sluice.source.PipelineTable;
import io.sluice.source.ReadRule;
import io.sluice.statement.InsertIntoOptions;
import io.sluice.statement.SessionTables;
import io.sluice.statement.StatementRule;
import io.sluice.statement.TableReadRule;
import io.sluice.stream.MicroBatchReads;
import io.sluice.stream.StreamStarts;
import io.sluice.view.ViewRule;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Predicate;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/**
 * Spark loads this into every new session, so that an application has nothing to configure. With
 * {@code spark.pipeline.auto_register=false} it does nothing, unless {@code spark.sql.extensions}
 * lists it.
 */
public final class SluiceExtensions implements SparkSessionExtensionsProvider {
  private static final String AUTO_REGISTER = "spark.pipeline.auto_register";

  // Spark applies an extension that is listed a second time.
  private static final Set<SparkSessionExtensions> EXTENDED =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    SparkEnv environment = SparkEnv.get();
    SparkConf settings = environment == null ? new SparkConf() : environment.conf();
    boolean registers = settings.getBoolean(AUTO_REGISTER, true);
    if (registers) {
      settings.setIfMissing(ViewRule.CATALOG_SETTING, PipelineCatalog.class.getName());
    }
    // On another Spark the session must still start; the first use of Sluice says what is wrong.
    if (Versions.problem().isEmpty()
        && (registers || settings.get("spark.sql.extensions", "").contains(getClass().getName()))
        && EXTENDED.add(extensions)) {
      if (registers) {
        DeltaExtension.install(extensions, settings);
      }
      Analysis.install(extensions);
    }
    return BoxedUnit.UNIT;
  }

  /** Apart, so that nothing of it is loaded on a Spark that it was not built for. */
  private static final class Analysis {
    private Analysis() {}

    static void install(SparkSessionExtensions extensions) {
      Predicate<String> isOwnFormat =
          format ->
              PipelineSource.NAME.equalsIgnoreCase(format)
                  || PipelineSource.class.getName().equals(format);
      StreamStarts.install(extensions);
      HintRules.restoreIfMissing(extensions);
      HiddenColumns.install(extensions);
      ReadRule.install(extensions);
      ViewRule.install(extensions, PipelineCatalog.class, Views::read);
      if (DeltaExtension.isAvailable()) {
        InsertIntoOptions.install(extensions, PipelineCatalog.class);
        StoredViewRule.install(extensions);
        Metastore.install(extensions, SessionTables::new);
        DeltaCommands.install(extensions);
        // First, so that an insert notes the version that it reads before any scan is made.
        StatementRule.install(extensions, isOwnFormat);
        TableReadRule.install(extensions);
        MicroBatchReads.install(extensions);
        InputScans.install(
            extensions, table -> table instanceof PipelineTable || table instanceof GovernedTable);
      }
    }
  }
}
