package io.sluice.spec;

import java.util.Optional;
import org.apache.spark.sql.Column;

/**
 * Selects the rows that an overwrite replaces.
 *
 * @param expression a statement's, whose text is then only for history and errors; empty for the
 *     option {@code replaceWhere}, which takes a session to parse
 */
public record OverwriteCondition(String text, Optional<Column> expression) {}
