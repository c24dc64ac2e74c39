package io.sluice.definition.source;

import java.util.Map;
import java.util.Optional;

/**
 * What a source tells Spark's reader.
 *
 * @param options from {@code reader_kwargs} and {@code reader_methods}, under lower-case keys
 *     unless they are dotted
 * @param schema DDL or Spark's schema JSON
 */
record ReaderSettings(Map<String, String> options, Optional<String> schema) {}
