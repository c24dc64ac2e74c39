package io.sluice.options;

import io.sluice.spec.Sharing;
import io.sluice.spec.SinkOptions;
import java.util.Optional;

/** Reads which writer a read or a write names. */
final class SharingParser {
  private SharingParser() {}

  static Sharing parse(OptionValues values) {
    Optional<String> id = values.given(SinkOptions.WRITER_ID);
    Optional<String> column = values.given(SinkOptions.WRITER_COLUMN);
    Optional<String> predicate = values.given(SinkOptions.WRITER_PREDICATE);
    boolean implied = id.isPresent() || column.isPresent() || predicate.isPresent();
    if (!values.given(SinkOptions.SHARED).orElse(implied)) {
      if (implied) {
        throw values.conflict(
            "shared is false, but a shared.* option is set", "Remove one of them.");
      }
      return new Sharing.Unshared();
    }
    Optional<String> node = values.given(SinkOptions.NODE_NAME);
    Optional<String> writer =
        id.or(
            () ->
                values
                    .given(SinkOptions.PIPELINE_NAME)
                    .flatMap(pipeline -> node.map(name -> pipeline + "." + name)));
    if (predicate.isEmpty()) {
      return new Sharing.ByColumn(writer, column);
    }
    if (column.isPresent()) {
      throw values.conflict(
          "both shared.column and shared.where are set",
          "A table is shared by a column or by predicates: keep one.");
    }
    return new Sharing.ByPredicate(writer, predicate.get());
  }
}
