package io.sluice;

import io.sluice.bridge.DeltaCommands;
import io.sluice.bridge.DeltaExtension;
import io.sluice.bridge.HiddenColumns;
import io.sluice.bridge.HintRules;
import io.sluice.bridge.InputScans;
import io.sluice.bridge.InsertIntoOptions;
import io.sluice.bridge.Metastore;
import io.sluice.bridge.MicroBatchReads;
import io.sluice.bridge.ReadRule;
import io.sluice.bridge.StatementRule;
import io.sluice.bridge.StoredViewRule;
import io.sluice.bridge.StreamStarts;
import io.sluice.bridge.TableReadRule;
import io.sluice.bridge.Versions;
import io.sluice.bridge.ViewRule;
import io.sluice.load.TableDeclaration;
import io.sluice.table.PipelineTable;
import io.sluice.table.Reads;
import io.sluice.table.SessionTables;
import io.sluice.table.Statements;
import io.sluice.table.StoredViews;
import io.sluice.table.Views;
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
      ReadRule.install(extensions, Reads::load);
      ViewRule.install(extensions, PipelineCatalog.class, Views::read);
      if (DeltaExtension.isAvailable()) {
        InsertIntoOptions.install(extensions, PipelineCatalog.class, TableDeclaration::isOwnOption);
        StoredViewRule.install(extensions, StoredViews::find);
        Metastore.install(extensions, SessionTables::new);
        DeltaCommands.install(extensions);
        // First, so that an insert notes the version that it reads before any scan is made.
        StatementRule.install(
            extensions, new Statements(), isOwnFormat, TableDeclaration::isOwnOption);
        TableReadRule.install(extensions);
        MicroBatchReads.install(extensions);
        InputScans.install(extensions, PipelineTable.class);
      }
    }
  }
}
