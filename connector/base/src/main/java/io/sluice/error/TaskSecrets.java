package io.sluice.error;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Hides secrets in the text that Sluice makes inside a task, which Spark writes to the executor's
 * log. They are what {@link Credentials} recognises, and what the session's {@value #SETTING}
 * matches. Outside a task nothing changes: the driver's text is hidden where it is shown.
 */
public final class TaskSecrets {
  /** The runner adds a pipeline's secrets to it, and Spark sends it along with each task. */
  public static final String SETTING = "spark.sql.redaction.string.regex";

  private TaskSecrets() {}

  /** Call it before a text is shortened, since a part of a secret is no longer found. */
  public static String hide(String text) {
    TaskContext task = TaskContext.get();
    if (task == null) {
      return text;
    }
    String secrets = task.getLocalProperty(SETTING);
    return Credentials.hide(
        secrets == null || secrets.isEmpty() ? text : text.replaceAll(secrets, "***"));
  }

  /** The failure itself if its stack trace shows no secret, else a copy that hides them. */
  public static @Nullable Throwable hide(@Nullable Throwable failure) {
    if (failure == null || TaskContext.get() == null) {
      return failure;
    }
    String trace = ExceptionUtils.getStackTrace(failure);
    if (hide(trace).equals(trace)) {
      return failure;
    }
    List<Throwable> chain = ExceptionUtils.getThrowableList(failure);
    Collections.reverse(chain);
    Throwable copy = null;
    for (Throwable original : chain) {
      String text = hide(original.toString());
      // The driver tells a failure of storage by this class.
      copy =
          original instanceof IOException
              ? new IOException(text, copy)
              : new RuntimeException(text, copy);
      copy.setStackTrace(original.getStackTrace());
    }
    return copy;
  }
}
