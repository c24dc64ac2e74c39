package io.sluice.bridge;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The versions of Spark and Delta that this jar runs on. It loads under any others too. */
public final class Versions {
  private static final List<String> SPARK = List.of("4.1", "4.2");
  private static final String DELTA = "4.4.1";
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
    static final boolean IS_SUPPORTED = problem(spark(), DELTA_LOCATION).isEmpty();
  }

  private Versions() {}

  public static String spark() {
    return org.apache.spark.package$.MODULE$.SPARK_VERSION();
  }

  /** Empty if Sluice can run here, though perhaps only for views. */
  public static Optional<PipelineException> problem() {
    // A refusal is made anew, so that it has its caller's stack trace.
    return Here.IS_SUPPORTED ? Optional.empty() : problem(spark(), Here.DELTA_LOCATION);
  }

  /** Delta's jar tells only by its name which Spark it was built for. */
  public static Optional<PipelineException> problem(String spark, String deltaJar) {
    if (!SPARK.contains(minorOf(spark))) {
      return Optional.of(
          new PipelineException(
              ErrorCode.SPARK_UNSUPPORTED,
              "Sluice does not run on Spark %s:".formatted(spark),
              "install Spark %s, with Delta %s.".formatted(String.join(" or ", SPARK), DELTA)));
    }
    Matcher built = DELTA_JAR.matcher(deltaJar);
    return built.find() && !built.group(1).equals(minorOf(spark))
        ? Optional.of(
            new PipelineException(
                ErrorCode.SPARK_UNSUPPORTED,
                "Delta's jar is for Spark %s, but this is Spark %s:"
                    .formatted(built.group(1), spark),
                "replace it with %s.".formatted(deltaPackage(spark))))
        : Optional.empty();
  }

  public static void require() {
    Optional<PipelineException> problem = problem();
    if (problem.isPresent()) {
      throw problem.get();
    }
  }

  static String deltaPackage() {
    return deltaPackage(spark());
  }

  private static String deltaPackage(String spark) {
    return "--packages io.delta:delta-spark_%s_2.13:%s".formatted(minorOf(spark), DELTA);
  }

  private static String minorOf(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
