package io.sluice.shim;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The versions of Spark and Delta that this jar runs on. It loads under any others too. */
public final class Versions {
  private static final List<String> SPARK = List.of("4.1", "4.2");
  private static final List<String> DELTA = List.of("4.2", "4.3", "4.4");
  private static final String NEWEST_DELTA = "4.4.1";
  private static final Pattern DELTA_JAR =
      Pattern.compile("delta-spark_(\\d+\\.\\d+)_2\\.13[^/]*$");

  /** Every write asks, and finding Delta's jar searches the whole class path. */
  private static final class Here {
    static final String DELTA_LOCATION =
        String.valueOf(
                Versions.class
                    .getClassLoader()
                    .getResource("io/delta/sql/DeltaSparkSessionExtension.class"))
            .replaceFirst("!.*", "");
    static final Optional<String> DELTA_VERSION = deltaVersion();
    static final boolean IS_SUPPORTED = problem(spark(), DELTA_LOCATION, DELTA_VERSION).isEmpty();

    private static Optional<String> deltaVersion() {
      try {
        return Optional.of(
            (String) Class.forName("io.delta.package").getMethod("VERSION").invoke(null));
      } catch (ReflectiveOperationException noDelta) {
        return Optional.empty();
      }
    }
  }

  private Versions() {}

  public static String spark() {
    return org.apache.spark.package$.MODULE$.SPARK_VERSION();
  }

  /** Empty if Sluice can run here, though perhaps only for views. */
  public static Optional<PipelineException> problem() {
    // A refusal is made anew, so that it has its caller's stack trace.
    return Here.IS_SUPPORTED
        ? Optional.empty()
        : problem(spark(), Here.DELTA_LOCATION, Here.DELTA_VERSION);
  }

  /** Delta's jar tells only by its name which Spark it was built for. */
  public static Optional<PipelineException> problem(
      String spark, String deltaJar, Optional<String> delta) {
    if (!SPARK.contains(minorOf(spark))) {
      return unsupported(
          "Sluice does not run on Spark %s:".formatted(spark),
          "install Spark %s, with Delta %s.".formatted(String.join(" or ", SPARK), NEWEST_DELTA));
    }
    if (delta.isPresent() && !DELTA.contains(minorOf(delta.get()))) {
      return unsupported(
          "Sluice does not run on Delta %s:".formatted(delta.get()),
          "install a Delta from %s.0 to %s.x, such as %s."
              .formatted(DELTA.get(0), DELTA.get(DELTA.size() - 1), deltaPackage(spark)));
    }
    Matcher built = DELTA_JAR.matcher(deltaJar);
    return built.find() && !built.group(1).equals(minorOf(spark))
        ? unsupported(
            "Delta's jar is for Spark %s, but this is Spark %s:".formatted(built.group(1), spark),
            "replace it with %s.".formatted(deltaPackage(spark)))
        : Optional.empty();
  }

  public static void require() {
    Optional<PipelineException> problem = problem();
    if (problem.isPresent()) {
      throw problem.get();
    }
  }

  /** What is missing. A managed service may ship delta-spark without Kernel. */
  public static String deltaPackage() {
    return Here.DELTA_VERSION
        .map(
            version ->
                "--packages io.delta:delta-kernel-defaults:" + version.replaceFirst("-.*", ""))
        .orElseGet(() -> deltaPackage(spark()));
  }

  private static Optional<PipelineException> unsupported(String problem, String remedy) {
    return Optional.of(new PipelineException(ErrorCode.SPARK_UNSUPPORTED, problem, remedy));
  }

  private static String deltaPackage(String spark) {
    return "--packages io.delta:delta-spark_%s_2.13:%s".formatted(minorOf(spark), NEWEST_DELTA);
  }

  private static String minorOf(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
