package io.sluice.provenance;

import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What a query means, in parts that are judged apart. It comes from the analyzed plan, so spacing,
 * comments, letter case, aliases and the choice of SQL or methods are no part of it.
 *
 * @param scheme hashes of different schemes may differ for the same query
 * @param rows a hash of what decides which rows there are: filters, joins and groups
 * @param rowsFormula the same without the constants that it compares with
 * @param fields every column and nested field, by its path in lower case
 * @param streams in the order of their offsets in a checkpoint
 * @param lookups what it reads as a batch
 * @param state a stream's stateful operators, from the sources upwards
 * @param settings those of the session that change its results
 */
public record QueryFingerprint(
    String scheme,
    String rows,
    String rowsFormula,
    List<Column> columns,
    List<String> fields,
    List<Source> streams,
    List<Source> lookups,
    List<Operator> state,
    Map<String, String> settings) {
  /**
   * An output column.
   *
   * @param name in lower case
   * @param value a hash of how it is computed
   * @param formula the same, whichever sources have the columns that it uses
   * @param reads the positions of those sources among the streams, followed by the lookups
   * @param spellings the types of the values whose text or hash it is made from
   */
  public record Column(
      String name,
      String value,
      String formula,
      List<Integer> reads,
      Map<String, String> spellings) {
    /** Whether the same input now gives another value, because its type has changed. */
    public boolean respells(Column earlier) {
      return spellings.entrySet().stream()
          .anyMatch(
              use ->
                  !earlier
                      .spellings
                      .getOrDefault(use.getKey(), use.getValue())
                      .equals(use.getValue()));
    }
  }

  /**
   * One that keeps state between batches.
   *
   * @param keys a hash of what the state is keyed by
   * @param values a hash of what it keeps for each key, in its order
   * @param input a hash of which rows reach it
   * @param lookups the positions of those that its state is computed from
   */
  public record Operator(
      String kind, String keys, String values, String input, List<Integer> lookups) {}

  /** It runs no job, and reads no file. */
  public static QueryFingerprint of(Dataset<Row> frame) {
    return new PlanDigests().fingerprintOf(frame);
  }
}
