package io.sluice.spec;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Parquet's encryption settings, for the files that hold a target's values beside its own. */
public final class ParquetEncryption {
  private static final String COLUMN_KEYS = "parquet.encryption.column.keys";
  private static final String UNIFORM_KEY = "parquet.encryption.uniform.key";

  private ParquetEncryption() {}

  /** Those among a writer's options. A reader needs them too, to find the keys. */
  public static Map<String, String> in(Map<String, String> options) {
    Map<String, String> settings = new HashMap<>(options);
    settings
        .keySet()
        .removeIf(
            key -> !key.startsWith("parquet.encryption.") && !key.startsWith("parquet.crypto."));
    return settings;
  }

  /** Which of a file's top-level columns are encrypted, wholly or in part. Empty if none is. */
  public static Optional<Predicate<String>> columns(
      Map<String, String> options, UnaryOperator<@Nullable String> session) {
    if (!setting(UNIFORM_KEY, options, session).isEmpty()) {
      return Optional.of(column -> true);
    }
    return namedColumns(options, session);
  }

  /** The same for those that have a key of their own. */
  public static Optional<Predicate<String>> namedColumns(
      Map<String, String> options, UnaryOperator<@Nullable String> session) {
    // The form is "key1: a, b.c; key2: d".
    List<String> paths =
        Arrays.stream(setting(COLUMN_KEYS, options, session).split("[;,]", -1))
            .map(entry -> entry.replaceFirst("^[^:]*:", "").strip() + ".")
            .filter(path -> !path.equals("."))
            .toList();
    return paths.isEmpty()
        ? Optional.empty()
        : Optional.of(column -> paths.stream().anyMatch(path -> path.startsWith(column + ".")));
  }

  /** Whether a write can open encrypted files, but would not encrypt its own. */
  public static boolean onlyDecrypts(
      Map<String, String> options, UnaryOperator<@Nullable String> session) {
    // Another factory than Parquet's has settings of its own.
    return setting("parquet.crypto.factory.class", options, session)
            .endsWith(".PropertiesDrivenCryptoFactory")
        && columns(options, session).isEmpty();
  }

  /**
   * For a file whose columns have other names than the target's. All of it is encrypted, with the
   * first of the columns' keys.
   *
   * @param session gives a setting that the options lack
   */
  public static Map<String, String> forAllColumns(
      Map<String, String> options, UnaryOperator<@Nullable String> session) {
    String columnKeys = setting(COLUMN_KEYS, options, session);
    if (columnKeys.isEmpty()) {
      return options;
    }
    Map<String, String> uniform = new HashMap<>(options);
    uniform.put(UNIFORM_KEY, columnKeys.split(":", -1)[0].strip());
    uniform.put(COLUMN_KEYS, "");
    uniform.put("parquet.encryption.footer.key", "");
    uniform.put("parquet.encryption.plaintext.footer", "false");
    uniform.put("parquet.encryption.complete.columns", "false");
    return uniform;
  }

  private static String setting(
      String key, Map<String, String> options, UnaryOperator<@Nullable String> session) {
    return Objects.requireNonNullElse(options.getOrDefault(key, session.apply(key)), "").strip();
  }
}
