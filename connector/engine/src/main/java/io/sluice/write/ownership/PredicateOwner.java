package io.sluice.write.ownership;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import io.sluice.catalyst.Expressions;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.format.delta.table.RowSet;
import io.sluice.spec.Sharing;
import io.sluice.write.ownership.StoredSharing.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * A writer that owns the rows for which its predicate is TRUE.
 *
 * <p>No row is written that matches two predicates, but a newcomer's predicate may match rows that
 * are there already. Such a row stays with the writer that claimed it first.
 */
record PredicateOwner(SparkSession session, Refusals refusals, Claim claim, List<Claim> claims)
    implements Owner {

  static PredicateOwner of(
      SparkSession session, Refusals refusals, Sharing.ByPredicate sharing, StoredSharing stored) {
    stored.checkTakesPredicates(refusals, "write");
    String canonical;
    try {
      canonical = Expressions.canonical(session, sharing.predicate());
    } catch (IllegalArgumentException invalid) {
      throw OverwriteCheck.invalid(refusals, "shared.where", sharing.predicate(), invalid);
    }
    Claim claim = new Claim(sharing.writerId().orElse(canonical), sharing.predicate());
    List<Claim> claims = stored.claims();
    for (Claim known : claims) {
      if (Expressions.canonical(session, known.where()).equals(canonical)) {
        if (!known.writer().equals(claim.writer())) {
          throw refusals.of(
              ErrorCode.SHARING_CONFLICT,
              "predicate '%s' belongs to writer '%s'".formatted(known.where(), known.writer()),
              "Choose another predicate, or set shared.writer_id to that writer.");
        }
        claim = known;
      }
    }
    return new PredicateOwner(session, refusals, claim, claims);
  }

  @Override
  public Optional<String> id() {
    return Optional.of(claim.writer());
  }

  @Override
  public RowSet rows(TableDefinition table) {
    return RowSet.matching(session, table, condition()).decidedByTag(TAG, claim.writer());
  }

  /** With a changed predicate, the rows of the old one as well. */
  Column condition() {
    Optional<Column> held =
        registered().map(own -> without(own, claims.subList(0, claims.indexOf(own))));
    Optional<Column> claimed =
        claims.contains(claim) ? Optional.empty() : Optional.of(without(claim, others()));
    return Stream.concat(held.stream(), claimed.stream()).reduce(Column::or).orElseThrow();
  }

  @Override
  public Map<String, String> properties(StructType input) {
    return StoredSharing.byPredicates(
        claims.contains(claim)
            ? claims
            : Stream.concat(others().stream(), Stream.of(claim)).toList());
  }

  /** A reset gives the predicate up, so that another writer can take its rows over. */
  @Override
  public Map<String, String> propertiesAfterReset() {
    return registered().isPresent() ? StoredSharing.byPredicates(others()) : Map.of();
  }

  @Override
  public List<OverwriteCheck> boundaries(OverwriteScope scope) {
    if (registered().isPresent()
        && !claims.contains(claim)
        && !(scope instanceof OverwriteScope.Everything)) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "writer '%s' owns '%s', but shared.where is '%s'"
              .formatted(claim.writer(), registered().get().where(), claim.where()),
          "Keep the predicate, or change it in a write with refresh=full.");
    }
    List<OverwriteCheck> boundaries = new ArrayList<>();
    boundaries.add(
        new OverwriteCheck(
            "shared.where",
            claim.where(),
            parse(claim),
            ErrorCode.ROW_NOT_OWNED,
            "a row is outside shared.where (%s)".formatted(claim.where()),
            "Filter the input, or widen the predicate."));
    for (Claim other : others()) {
      boundaries.add(
          new OverwriteCheck(
              "the predicate of writer " + other.writer(),
              other.where(),
              isNotTrue(other),
              ErrorCode.ROW_NOT_OWNED,
              "a row matches the predicate of writer '%s' (%s)"
                  .formatted(other.writer(), other.where()),
              "Make the predicates disjoint. A writer gives its predicate up with refresh=reset."));
    }
    return boundaries;
  }

  private Optional<Claim> registered() {
    return claims.stream().filter(known -> known.writer().equals(claim.writer())).findFirst();
  }

  private List<Claim> others() {
    return claims.stream().filter(known -> !known.writer().equals(claim.writer())).toList();
  }

  private Column without(Claim own, List<Claim> earlier) {
    return earlier.stream().map(this::isNotTrue).reduce(parse(own), Column::and);
  }

  private Column isNotTrue(Claim other) {
    return not(parse(other).eqNullSafe(lit(true)));
  }

  private Column parse(Claim of) {
    return Expressions.parse(session, of.where());
  }
}
