package io.sluice.shim;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/** Reads this thread's stack, where Spark's API has no hook that shows a caller's state. */
public final class CallStack {
  private CallStack() {}

  /**
   * The object whose method of that name this thread is in. Null if the JVM does not tell, as when
   * it lacks the option with which Spark's launcher opens {@code java.lang}.
   */
  public static @Nullable Object receiverOf(String method) {
    try {
      Class<?> liveFrame = Class.forName("java.lang.LiveStackFrame");
      Method walker = liveFrame.getMethod("getStackWalker");
      Method locals = liveFrame.getMethod("getLocals");
      AccessibleObject.setAccessible(new Method[] {walker, locals}, true);
      Object frame =
          ((StackWalker) walker.invoke(null))
              .walk(all -> all.filter(one -> one.getMethodName().equals(method)).findFirst())
              .orElseThrow();
      return ((Object[]) locals.invoke(frame))[0];
    } catch (ReflectiveOperationException | InaccessibleObjectException closed) {
      return null;
    }
  }
}
