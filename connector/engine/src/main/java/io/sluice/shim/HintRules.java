package io.sluice.shim;

import io.sluice.interop.Scala;
import io.sluice.interop.Unchecked;
import java.lang.reflect.Proxy;
import java.util.List;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.Analyzer;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Early builds of Spark 4.1 leave the extensions' hint rules out of a session that has Hive
 * support, as spark-sql and the shells do. This puts Sluice's in, before the first name is parsed
 * or else during the first analysis.
 */
public final class HintRules {
  private HintRules() {}

  public static void restoreIfMissing(SparkSessionExtensions extensions) {
    if (!org.apache.spark.package$.MODULE$.SPARK_VERSION().matches("4\\.1\\.[0-3]\\b.*")) {
      return;
    }
    extensions.injectResolutionRule(
        session ->
            new Rule<>() {
              @Override
              public LogicalPlan apply(LogicalPlan plan) {
                restore(session, extensions);
                return plan;
              }
            });
    extensions.injectParser(
        (session, parser) ->
            (ParserInterface)
                Proxy.newProxyInstance(
                    ParserInterface.class.getClassLoader(),
                    new Class<?>[] {ParserInterface.class},
                    (proxy, method, arguments) -> {
                      restore(session, extensions);
                      return Unchecked.call(() -> method.invoke(parser, arguments));
                    }));
  }

  private static void restore(SparkSession session, SparkSessionExtensions extensions) {
    Analyzer analyzer = session.sessionState().analyzer();
    synchronized (analyzer) {
      if (analyzer.hintResolutionRules().isEmpty()) {
        List<Rule<LogicalPlan>> own =
            Scala.list(extensions.buildHintResolutionRules(session)).stream()
                .filter(rule -> rule.getClass().getName().startsWith("io.sluice."))
                .toList();
        Unchecked.call(
            () -> {
              FieldUtils.writeField(analyzer, "hintResolutionRules", Scala.seq(own), true);
              return own;
            });
      }
    }
  }
}
