package io.sluice.cli.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.sluice.error.Refusals;
import io.sluice.pipeline.PipelineSpec;
import io.sluice.run.source.Failures;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.commons.io.output.ProxyOutputStream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.appender.OutputStreamAppender;
import org.apache.logging.log4j.core.config.Configuration;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.config.NullConfiguration;
import org.apache.logging.log4j.core.layout.AbstractStringLayout;
import org.apache.logging.log4j.core.layout.PatternLayout;

/** Keeps Spark's log, and every stack trace, off the terminal. */
public final class SparkLog {
  // Log4j holds a context only weakly, and would start a new one with the console.
  private static final LoggerContext CONTEXT = LoggerContext.getContext(false);

  private SparkLog() {}

  public static Path fileOf(PipelineSpec pipeline) {
    return pipeline.root().system().resolve("spark.log");
  }

  static void open(PipelineSpec pipeline) {
    sendTo(open(fileOf(pipeline)), text -> Failures.hide(text, pipeline.secrets()));
  }

  static void discard() {
    sendTo(OutputStream.nullOutputStream(), text -> text);
  }

  private static void sendTo(OutputStream stream, UnaryOperator<String> hide) {
    PatternLayout plain =
        PatternLayout.newBuilder().withPattern("%d{ISO8601} %p %c{1}: %m%n%ex").build();
    AbstractStringLayout layout =
        new AbstractStringLayout(UTF_8) {
          @Override
          public String toSerializable(LogEvent event) {
            return hide.apply(plain.toSerializable(event));
          }
        };
    Appender appender =
        OutputStreamAppender.createAppender(layout, null, stream, "file", false, true);
    appender.start();

    Configuration configuration = new NullConfiguration();
    CONTEXT.reconfigure(configuration);
    // Even an empty configuration is given the console when it starts.
    LoggerConfig root = configuration.getRootLogger();
    List.copyOf(root.getAppenders().keySet()).forEach(root::removeAppender);
    configuration.addAppender(appender);
    root.addAppender(appender, null, null);
    root.setLevel(Level.WARN);
    CONTEXT.updateLoggers();
  }

  private static OutputStream open(Path file) {
    try {
      Files.createDirectories(file.getParent());
      return new ProxyOutputStream(Files.newOutputStream(file, CREATE, APPEND)) {
        /** On a full disk Log4j would print a stack trace for each line that it loses. */
        @Override
        protected void handleIOException(IOException lost) {}
      };
    } catch (IOException refused) {
      throw Refusals.ofFile(
          "write the log", file, refused, "Choose a folder that you can write to with --root.");
    }
  }
}
