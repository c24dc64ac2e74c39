package io.sluice.bridge;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Conversions between Java's and Scala's collections. */
final class Scala {
  private Scala() {}

  static <T> Seq<T> seq(List<? extends T> list) {
    return CollectionConverters.asScala(new ArrayList<T>(list)).toList();
  }

  static <T> List<T> list(scala.collection.Seq<T> seq) {
    return new ArrayList<>(CollectionConverters.asJava(seq));
  }

  static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> map) {
    return scala.collection.immutable.Map$.MODULE$.from(CollectionConverters.asScala(map));
  }

  /** Delta leaves absent maps null, and null partition values in its maps. */
  static <K, V> Map<K, V> javaMap(scala.collection.@Nullable Map<K, V> map) {
    return map == null ? Map.of() : new HashMap<>(CollectionConverters.asJava(map));
  }

  static <T> scala.Option<T> option(Optional<T> optional) {
    return scala.Option.apply(optional.orElse(null));
  }

  static <T> scala.Option<T> none() {
    return scala.Option.empty();
  }

  static <T> Optional<T> optional(scala.Option<T> option) {
    return option.isDefined() ? Optional.of(option.get()) : Optional.empty();
  }
}
