package io.sluice.interop;

import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.Callable;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Lets a checked exception pass undeclared, as Spark's own Scala code does. */
public final class Unchecked {
  private Unchecked() {}

  public static <T> T call(Callable<T> call) {
    try {
      return call.call();
    } catch (Exception failure) {
      return ExceptionUtils.rethrow(
          failure instanceof InvocationTargetException wrapped
              ? wrapped.getTargetException()
              : failure);
    }
  }
}
