package io.sluice.write.ownership;

import static org.apache.spark.sql.functions.lit;

import io.sluice.catalyst.Columns;
import io.sluice.catalyst.Expressions;
import io.sluice.catalyst.RowCompiler;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.spec.Sharing;
import io.sluice.write.ownership.StoredSharing.Claim;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructField;

/**
 * One writer's rows in one version of a shared table, for a read.
 *
 * @param writer empty for a predicate that nobody has claimed, and that may yet get any id
 * @param condition empty for a writer that has no predicate, in a table shared by predicates
 * @param column the writer column, which the read leaves out
 */
public record WriterRows(
    Optional<String> writer, Optional<Column> condition, Optional<String> column) {
  /** Names the owner on commits and data files. */
  public static final String TAG = Owner.TAG;

  public static boolean isShared(Refusals refusals, TableDefinition table) {
    return StoredSharing.of(Optional.of(table), refusals).isShared();
  }

  /** Empty if the read names no writer. Refuses one that disagrees with the table. */
  public static Optional<WriterRows> of(
      SparkSession session, Refusals refusals, Sharing sharing, TableDefinition table) {
    StoredSharing stored = StoredSharing.of(Optional.of(table), refusals);
    if (!stored.isShared()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it is not shared, so it has no writers to choose from",
          "Remove the shared options, and filter the rows with where().");
    }
    if (sharing instanceof Sharing.ByPredicate byPredicate) {
      return Optional.of(byPredicate(session, refusals, byPredicate, stored, table));
    }
    Sharing.ByColumn named = (Sharing.ByColumn) sharing;
    if (named.column().isPresent()
        && stored.column().filter(named.column().get()::equalsIgnoreCase).isEmpty()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "it is shared by %s, but shared.column is '%s'"
              .formatted(
                  stored.column().map("column '%s'"::formatted).orElse("predicates"),
                  named.column().get()),
          "Remove shared.column.");
    }
    if (named.writerId().isEmpty()) {
      return Optional.empty();
    }
    String writer = named.writerId().get();
    if (stored.column().isPresent()) {
      return Optional.of(byColumn(refusals, writer, stored.column().get(), table));
    }
    List<Claim> claims = stored.claims();
    Optional<Column> condition =
        claimOf(writer, claims)
            .map(claim -> new PredicateOwner(session, refusals, claim, claims).condition());
    return Optional.of(new WriterRows(named.writerId(), condition, Optional.empty()));
  }

  /** Of the table's rows, this writer's. */
  public Dataset<Row> select(Dataset<Row> table) {
    return withoutColumn(table.where(condition.orElse(lit(false))));
  }

  public Dataset<Row> withoutColumn(Dataset<Row> rows) {
    return column.map(name -> rows.drop(Expressions.column(name))).orElse(rows);
  }

  private static WriterRows byColumn(
      Refusals refusals, String writer, String column, TableDefinition table) {
    Optional<StructField> field = Columns.find(table.schema(), column);
    if (field.isEmpty()) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "its writer column '%s' is gone".formatted(column),
          "Restore the column, or read without naming a writer.");
    }
    String name = field.get().name();
    return new WriterRows(
        Optional.of(writer),
        Optional.of(Expressions.column(name).equalTo(lit(writer))),
        Optional.of(name));
  }

  private static WriterRows byPredicate(
      SparkSession session,
      Refusals refusals,
      Sharing.ByPredicate sharing,
      StoredSharing stored,
      TableDefinition table) {
    stored.checkTakesPredicates(refusals, "read");
    String canonical;
    try {
      canonical = Expressions.canonical(session, sharing.predicate());
      new RowCompiler(session, table.schema())
          .timelessCondition(Expressions.parse(session, sharing.predicate()));
    } catch (IllegalArgumentException invalid) {
      throw OverwriteCheck.invalid(refusals, "shared.where", sharing.predicate(), invalid);
    }
    // Unlike a write, a read may name a writer that has an id by its predicate alone.
    List<Claim> claims = stored.predicates().orElseThrow();
    Optional<String> writer = sharing.writerId();
    if (writer.isEmpty()) {
      writer =
          claims.stream()
              .filter(known -> Expressions.canonical(session, known.where()).equals(canonical))
              .map(Claim::writer)
              .findFirst();
    }
    PredicateOwner owner =
        PredicateOwner.of(
            session, refusals, new Sharing.ByPredicate(writer, sharing.predicate()), stored);
    Claim registered = claimOf(owner.claim().writer(), claims).orElse(owner.claim());
    if (!registered.equals(owner.claim())) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "writer '%s' owns '%s', but shared.where is '%s'"
              .formatted(registered.writer(), registered.where(), sharing.predicate()),
          "Name the writer with shared.writer_id alone.");
    }
    return new WriterRows(writer, Optional.of(owner.condition()), Optional.empty());
  }

  private static Optional<Claim> claimOf(String writer, List<Claim> claims) {
    return claims.stream().filter(claim -> claim.writer().equals(writer)).findFirst();
  }
}
