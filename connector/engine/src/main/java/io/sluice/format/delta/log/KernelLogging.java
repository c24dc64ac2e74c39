package io.sluice.format.delta.log;

import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Filter;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.LoggerContext;
import org.apache.logging.log4j.core.config.LoggerConfig;
import org.apache.logging.log4j.core.filter.AbstractFilter;

/**
 * Kernel warns at each read of a table that is too young to have a checkpoint. That is normal, and
 * several such lines for every write would bury real warnings, so this one message is dropped.
 */
final class KernelLogging {
  private static final String LOGGER = "io.delta.kernel.internal.snapshot.SnapshotManager";
  private static final String NO_CHECKPOINT = "Cannot find a complete checkpoint";

  private KernelLogging() {}

  /** An application that configures this logger itself keeps what it configured. */
  static synchronized void dropNoCheckpointWarning() {
    if (!(LogManager.getContext(false) instanceof LoggerContext context)
        || context.getConfiguration().getLoggers().containsKey(LOGGER)) {
      return;
    }
    // No level of its own, so that setLogLevel still reaches it.
    LoggerConfig logger = new LoggerConfig(LOGGER, null, true);
    logger.addFilter(
        new AbstractFilter() {
          @Override
          public Filter.Result filter(LogEvent event) {
            return event.getMessage().getFormattedMessage().startsWith(NO_CHECKPOINT)
                ? Filter.Result.DENY
                : Filter.Result.NEUTRAL;
          }
        });
    context.getConfiguration().addLogger(LOGGER, logger);
    context.updateLoggers();
  }
}
