package io.sluice.shim;

import io.sluice.interop.Unchecked;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import org.apache.commons.lang3.reflect.MethodUtils;

/**
 * Calls of Spark's and Delta's methods whose signatures differ between the versions that one jar
 * serves.
 */
public final class Reflective {
  private Reflective() {}

  /**
   * Calls the shortest method of that name that takes the arguments; later parameters get their
   * Scala defaults.
   */
  public static Object call(Object target, String name, Object... arguments) {
    Method method =
        Arrays.stream(target.getClass().getMethods())
            .filter(
                candidate ->
                    candidate.getName().equals(name)
                        && candidate.getParameterCount() >= arguments.length)
            .filter(candidate -> hasDefaults(target, candidate, arguments.length))
            .min(Comparator.comparingInt(Method::getParameterCount))
            .orElseThrow(() -> new NoSuchMethodError(target.getClass().getName() + "." + name));
    Object[] all = Arrays.copyOf(arguments, method.getParameterCount());
    for (int index = arguments.length; index < all.length; index++) {
      all[index] = call(target, name + "$default$" + (index + 1));
    }
    return Unchecked.call(() -> method.invoke(target, all));
  }

  /** The same for a class's longest constructor. */
  public static <T> T construct(Class<T> type, Object... arguments) {
    Constructor<?> constructor = longestConstructor(type);
    Object[] all = Arrays.copyOf(arguments, constructor.getParameterCount());
    for (int index = arguments.length; index < all.length; index++) {
      all[index] = call(companionOf(type), "$lessinit$greater$default$" + (index + 1));
    }
    return type.cast(Unchecked.call(() -> constructor.newInstance(all)));
  }

  public static Constructor<?> longestConstructor(Class<?> type) {
    return Arrays.stream(type.getConstructors())
        .max(Comparator.comparingInt(Constructor::getParameterCount))
        .orElseThrow();
  }

  /** Of a method's overloads, Scala lets only one have defaults. */
  private static boolean hasDefaults(Object target, Method method, int given) {
    Class<?>[] types = method.getParameterTypes();
    for (int index = given; index < types.length; index++) {
      Method supplier =
          MethodUtils.getAccessibleMethod(
              target.getClass(), method.getName() + "$default$" + (index + 1));
      if (supplier == null || !types[index].isAssignableFrom(supplier.getReturnType())) {
        return false;
      }
    }
    return true;
  }

  private static Object companionOf(Class<?> type) {
    return Unchecked.call(
        () ->
            Class.forName(type.getName() + "$", true, type.getClassLoader())
                .getField("MODULE$")
                .get(null));
  }
}
