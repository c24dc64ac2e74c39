package io.sluice.schema;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.catalyst.RowProgram;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeltaRules;
import io.sluice.format.delta.protocol.TableDefinition;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A demand on every row that a table gets. One row that breaks it fails the write.
 *
 * @param problem what is wrong with such a row, as a clause
 */
public record RowCheck(Demand demand, ErrorCode code, String problem, String remedy)
    implements Serializable {

  /** Becomes a predicate once it is in a task. */
  public interface Demand extends Serializable {
    Predicate<InternalRow> open(int partition);
  }

  /** The table's own constraints. Checking them in the scan fails a write before any commit. */
  public static List<RowCheck> constraints(
      SparkSession session,
      Refusals refusals,
      TableDefinition table,
      StructType row,
      TargetInput input) {
    DeltaRules.TableConstraints constraints = DeltaRules.constraints(session, table);
    List<RowCheck> checks = new ArrayList<>();
    for (List<String> path : constraints.notNull()) {
      if (Columns.find(row, path.get(0)).isPresent()) {
        checks.add(
            constraint(notNull(row, path), "NOT NULL on column " + Expressions.dottedName(path)));
      }
    }
    List<DeltaRules.Check> conditions = new ArrayList<>(constraints.checks());
    for (StructField field : table.schema().fields()) {
      if (Columns.isGenerated(field) && input.find(field.name()).isPresent()) {
        conditions.add(
            new DeltaRules.Check(
                "generated column %s = %s"
                    .formatted(field.name(), field.metadata().getString(Columns.GENERATION)),
                Expressions.column(field.name())
                    .eqNullSafe(RowShape.computed(session, field, Columns.GENERATION))));
      }
    }
    for (DeltaRules.Check check : conditions) {
      compile(session, refusals, check, table, row)
          .ifPresent(
              program -> checks.add(constraint(program::openCondition, check.description())));
    }
    return checks;
  }

  /**
   * Empty for a constraint on an identity column, which only delta-spark has the values to check.
   */
  private static Optional<RowProgram> compile(
      SparkSession session,
      Refusals refusals,
      DeltaRules.Check check,
      TableDefinition table,
      StructType row) {
    try {
      return Optional.of(new RowCompiler(session, row).condition(check.condition()));
    } catch (IllegalArgumentException unresolved) {
      if (Arrays.stream(table.schema().fields()).anyMatch(Columns::isIdentity)) {
        return Optional.empty();
      }
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "%s does not fit the new columns: %s"
              .formatted(check.description(), unresolved.getMessage()),
          "Keep the columns that it uses, or drop the constraint with ALTER TABLE.",
          unresolved);
    }
  }

  private static RowCheck constraint(Demand demand, String description) {
    return new RowCheck(
        demand,
        ErrorCode.CONSTRAINT_VIOLATED,
        "a row breaks " + description,
        "Correct the input, or add a rule that drops or quarantines such rows.");
  }

  /** As in Delta, a field of a NULL struct counts as NULL. */
  private static Demand notNull(StructType schema, List<String> path) {
    int ordinal = schema.fieldIndex(path.get(0));
    if (path.size() == 1) {
      return partition -> row -> !row.isNullAt(ordinal);
    }
    StructType struct = (StructType) schema.fields()[ordinal].dataType();
    int width = struct.size();
    Demand inner = notNull(struct, path.subList(1, path.size()));
    return partition -> {
      Predicate<InternalRow> field = inner.open(partition);
      return row -> !row.isNullAt(ordinal) && field.test(row.getStruct(ordinal, width));
    };
  }
}
