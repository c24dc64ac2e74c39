package io.sluice.interop;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Conversions between Java's and Scala's collections. */
public final class Scala {
  private Scala() {}

  public static <T> Seq<T> seq(List<? extends T> list) {
    return CollectionConverters.asScala(new ArrayList<T>(list)).toList();
  }

  public static <T> List<T> list(scala.collection.Seq<T> seq) {
    return new ArrayList<>(CollectionConverters.asJava(seq));
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> map) {
    return scala.collection.immutable.Map$.MODULE$.from(CollectionConverters.asScala(map));
  }

  /** Delta leaves absent maps null, and null partition values in its maps. */
  public static <K, V> Map<K, V> javaMap(scala.collection.@Nullable Map<K, V> map) {
    return map == null ? Map.of() : new HashMap<>(CollectionConverters.asJava(map));
  }

  public static <T> scala.Option<T> option(Optional<T> optional) {
    return scala.Option.apply(optional.orElse(null));
  }

  public static <T> scala.Option<T> none() {
    return scala.Option.empty();
  }

  public static <T> Optional<T> optional(scala.Option<T> option) {
    return option.isDefined() ? Optional.of(option.get()) : Optional.empty();
  }
}
