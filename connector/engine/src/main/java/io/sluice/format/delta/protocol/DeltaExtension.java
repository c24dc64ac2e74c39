package io.sluice.format.delta.protocol;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.format.delta.logstore.DefaultLogStores;
import io.sluice.shim.Versions;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSessionExtensions;

/** Sets Delta up in a new session. It names Delta's classes as text, so it loads without them. */
public final class DeltaExtension {
  private static final String EXTENSION = "io.delta.sql.DeltaSparkSessionExtension";
  private static final String CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog";
  private static final List<String> ONE_CLASS_OF_EACH_JAR =
      List.of(
          EXTENSION,
          "io.delta.storage.LogStore",
          "io.delta.kernel.TableManager",
          "io.delta.kernel.defaults.engine.DefaultEngine");

  private DeltaExtension() {}

  public static boolean isAvailable() {
    try {
      for (String name : ONE_CLASS_OF_EACH_JAR) {
        Class.forName(name, false, DeltaExtension.class.getClassLoader());
      }
      return true;
    } catch (ClassNotFoundException missing) {
      return false;
    }
  }

  public static void require() {
    Versions.require();
    if (!isAvailable()) {
      throw new PipelineException(
          ErrorCode.DELTA_MISSING,
          "Sluice needs Delta Lake, which is not on the class path:",
          "add %s, or its jars.".formatted(Versions.deltaPackage()));
    }
  }

  /**
   * Adds Delta's extension, its session catalog and the log stores, each unless the application has
   * set it.
   */
  public static void install(SparkSessionExtensions extensions, SparkConf settings) {
    if (!isAvailable()) {
      return;
    }
    DefaultLogStores.install(settings);
    settings.setIfMissing("spark.sql.catalog.spark_catalog", CATALOG);
    if (!settings.get("spark.sql.extensions", "").contains(EXTENSION)) {
      new io.delta.sql.DeltaSparkSessionExtension().apply(extensions);
    }
  }
}
