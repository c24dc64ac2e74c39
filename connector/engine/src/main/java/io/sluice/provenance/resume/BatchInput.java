package io.sluice.provenance.resume;

import io.sluice.catalyst.Plans;
import io.sluice.catalyst.Sessions;
import io.sluice.provenance.Digest;
import io.sluice.provenance.QueryFingerprint;
import java.io.FileNotFoundException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DateType;

/** A batch's rows with what they are read from, to be compared with an earlier run's. */
public final class BatchInput {
  private final Dataset<Row> rows;
  private final String home;
  private final ClockUse time;
  private final ClockUse date;
  private final List<String> compared;
  private final InputMark mark;
  private final Set<String> ofData = new HashSet<>();
  private final IdentityHashMap<LogicalPlan, BatchRead> reads = new IdentityHashMap<>();

  /**
   * It runs no job.
   *
   * @param settings what else makes this another batch if it changes
   * @param deliveries the names of the handed folders that the frame was made of
   * @param home the project's folder, whose files stay the same when it moves
   */
  public BatchInput(
      Dataset<Row> rows,
      QueryFingerprint query,
      List<String> settings,
      Set<String> deliveries,
      String home) {
    this(rows, InputMark.partsOf(query, settings), InputMark.columnsOf(query), deliveries, home);
    ofData.addAll(InputMark.readColumnsOf(query));
  }

  private BatchInput(
      Dataset<Row> rows,
      Set<String> query,
      Set<String> columns,
      Set<String> deliveries,
      String home) {
    Set<String> parts = new HashSet<>(query);
    Map<String, Long> tables = new HashMap<>();
    Set<String> files = new HashSet<>();
    List<String> order = new ArrayList<>();
    for (LogicalPlan leaf : Plans.leaves(Plans.of(rows))) {
      BatchRead read = reads.computeIfAbsent(leaf, first -> BatchRead.of(leaf, deliveries, home));
      if (read instanceof BatchRead.Table table) {
        tables.merge(table.id(), table.version(), Math::min);
        order.add(table.id());
      } else if (read instanceof BatchRead.Files listed) {
        files.addAll(listed.hashes());
      } else if (read instanceof BatchRead.Fixed fixed && !fixed.identity().isEmpty()) {
        parts.add(Digest.ofText(fixed.identity()));
      }
    }
    parts.add(Digest.ofText(order.toString()));
    this.rows = rows;
    this.home = home;
    this.time = ClockUse.ofTime(Plans.of(rows));
    this.date = ClockUse.ofDate(Plans.of(rows));
    this.compared = RowHashes.columnsOf(rows, stamps());
    String today =
        LocalDate.now(DateTimeUtils.getZoneId(Sessions.timeZone(rows.sparkSession()))).toString();
    if (date.choosesRows()) {
      parts.add(Digest.ofText(today));
    }
    // On files and handed rows, a date says when they were loaded.
    boolean isDaily =
        files.isEmpty()
            && deliveries.isEmpty()
            && (!date.stamps().isEmpty()
                || time.stamps().stream()
                    .anyMatch(name -> rows.schema().apply(name).dataType() instanceof DateType));
    this.mark = new InputMark(parts, columns, tables, files, deliveries, isDaily ? today : "", "");
  }

  private BatchInput(BatchInput read, Dataset<Row> kept, String content) {
    this.rows = kept;
    this.home = read.home;
    this.time = read.time;
    this.date = read.date;
    this.compared = read.compared;
    this.reads.putAll(read.reads);
    this.ofData.addAll(read.ofData);
    this.mark = read.mark.withContent(content);
  }

  /**
   * Where the sources cannot tell whether the rows are those of another run, the rows must: this
   * computes them once, and marks them by a hash that leaves the clock's stamps out.
   */
  public BatchInput recognizable(UnaryOperator<Dataset<Row>> keep) {
    if (doubtAbout(mark).isEmpty() || !isComparable()) {
      return this;
    }
    Dataset<Row> kept = keep.apply(rows);
    return new BatchInput(this, kept, RowHashes.digestOf(kept, compared));
  }

  /** Writes none if the rows are no longer those that were read. */
  public void hashTo(RowHashes hashes) {
    boolean isKept = !mark.content().isEmpty();
    Optional<Dataset<Row>> same =
        isKept ? Optional.of(rows) : planAsOf(mark, Set.of()).map(this::frame);
    if (same.isPresent()) {
      hashes.draft(same.get(), compared);
      if (isKept
          || reads.keySet().stream()
              .filter(leaf -> reads.get(leaf) instanceof BatchRead.Files)
              .allMatch(BatchRead::isUnchanged)) {
        hashes.publish();
      }
    }
  }

  /** If not, hashes would take rows for each other that differ in what they have read. */
  public boolean isComparable() {
    return !compared.isEmpty()
        && Stream.concat(Stream.of(stamps()), ClockUse.ofRandom(Plans.of(rows)).stamps().stream())
            .noneMatch(name -> ofData.contains(name.toLowerCase(Locale.ROOT)));
  }

  public boolean hasColumnsOf(InputMark then) {
    return mark.columns().containsAll(then.columns());
  }

  /** Its rows carry the time, and are not those of a period. */
  public boolean mayBeSnapshot() {
    return stamps().length > 0 && !time.choosesRows() && !date.choosesRows();
  }

  public Dataset<Row> rows() {
    return rows;
  }

  public InputMark mark() {
    return mark;
  }

  /**
   * What is new since then.
   *
   * @param own the tables that the earlier run has committed to, which is no news to it
   */
  public Remainder since(InputMark then, Set<Path> own) {
    if (!mark.day().equals(then.day()) && !mark.day().isEmpty() && !then.day().isEmpty()) {
      return new Remainder.All();
    }
    if (hasTheRowsOf(then)) {
      return new Remainder.None();
    }
    Optional<String> doubt = doubtAbout(then);
    if (doubt.isPresent()) {
      return unknown(then, doubt.get());
    }
    if (mark.deliveries().isEmpty() && mark.hasRewrittenFileOf(then)) {
      return new Remainder.Unknown("a file has been rewritten");
    }
    if (!showsDeliveries()) {
      return then.deliveries().containsAll(mark.deliveries())
          ? new Remainder.None()
          : unknown(then, "a step hides which of its rows are new");
    }
    IdentityHashMap<LogicalPlan, Optional<LogicalPlan>> news = new IdentityHashMap<>();
    reads.forEach((leaf, read) -> news.put(leaf, newIn(leaf, read, then, own)));
    AddedRows added =
        new AddedRows(
            Plans.of(rows),
            leaf -> news.getOrDefault(leaf, Optional.empty()),
            leaf -> reads.get(leaf) instanceof BatchRead.Delivery);
    if (added.areNone()) {
      return new Remainder.None();
    }
    // A table's new rows show only in a comparison.
    boolean hasTableChanged =
        mark.deliveries().isEmpty()
            && news.entrySet().stream()
                .anyMatch(
                    leaf ->
                        reads.get(leaf.getKey()) instanceof BatchRead.Table
                            && leaf.getValue().isPresent());
    Optional<LogicalPlan> byFiles = hasTableChanged ? Optional.empty() : added.plan();
    if (byFiles.isPresent()) {
      return added.leavesRowsOut() ? new Remainder.Part(frame(byFiles.get())) : new Remainder.All();
    }
    return byComparison(then)
        .orElseGet(() -> unknown(then, "its input has changed, and not only by new rows"));
  }

  /** A snapshot of other rows than then is needed whole. */
  private Remainder unknown(InputMark then, String reason) {
    boolean isVersioned =
        reads.values().stream().noneMatch(BatchRead.Unversioned.class::isInstance);
    boolean isLaterSnapshot =
        mayBeSnapshot()
            && (isVersioned || isComparable())
            && mark.hasQueryOf(then)
            && mark.deliveries().isEmpty()
            && !mark.hasRewrittenFileOf(then);
    return isLaterSnapshot || (isVersioned && !mark.sharesInputWith(then))
        ? new Remainder.All()
        : new Remainder.Unknown(reason);
  }

  /**
   * The input of an earlier run, if that can still be read. Files that have gone are left out where
   * that only takes their own rows away.
   *
   * @param live tables to be read as they are now
   */
  public Optional<BatchInput> asOf(InputMark then, Set<Path> live) {
    if (hasTheRowsOf(then)) {
      return Optional.of(this);
    }
    if (doubtAbout(then).isPresent()
        || (mark.deliveries().isEmpty() && mark.hasRewrittenFileOf(then))
        || mark.deliveries().isEmpty() != then.deliveries().isEmpty()
        || (!mark.files().containsAll(then.files()) && !mayLoseFiles(then))) {
      return Optional.empty();
    }
    return planAsOf(then, live)
        .map(
            plan ->
                new BatchInput(frame(plan), mark.query(), mark.columns(), then.deliveries(), home));
  }

  /** The query over only the deliveries that have come since then; empty if none has. */
  public Optional<Dataset<Row>> ofNewDeliveries(InputMark then) {
    if (!showsDeliveries() || then.deliveries().containsAll(mark.deliveries())) {
      return Optional.empty();
    }
    return Optional.of(
        frame(
            Plans.of(rows)
                .transformUpWithSubqueries(
                    Plans.everyNode(
                        node ->
                            reads.get(node) instanceof BatchRead.Delivery delivery
                                    && then.deliveries().contains(delivery.name())
                                ? AddedRows.emptied(node)
                                : node))));
  }

  /** Handed rows are taken once, whatever the query does with them. */
  private Optional<String> doubtAbout(InputMark then) {
    if (!mark.deliveries().isEmpty()) {
      return Optional.empty();
    }
    if (!mark.hasQueryOf(then)) {
      return Optional.of(
          date.choosesRows() ? "its query or the date has changed" : "its query has changed");
    }
    for (BatchRead read : reads.values()) {
      if (read instanceof BatchRead.Unversioned source) {
        return Optional.of(
            "%s gives other rows now, and cannot tell which are new".formatted(source.name()));
      }
    }
    return time.choosesRows()
        ? Optional.of("to choose its rows, its query reads the clock")
        : Optional.empty();
  }

  private boolean hasTheRowsOf(InputMark then) {
    return !mark.content().isEmpty()
        && mark.content().equals(then.content())
        && mark.hasQueryOf(then);
  }

  private String[] stamps() {
    return Stream.concat(time.stamps().stream(), date.stamps().stream()).toArray(String[]::new);
  }

  private boolean showsDeliveries() {
    return mark.deliveries().stream()
        .map(BatchRead.Delivery::new)
        .allMatch(List.copyOf(reads.values())::contains);
  }

  private Optional<LogicalPlan> newIn(
      LogicalPlan leaf, BatchRead read, InputMark then, Set<Path> own) {
    boolean isOld = read instanceof BatchRead.Fixed;
    if (read instanceof BatchRead.Table table) {
      Long version = then.tables().get(table.id());
      isOld =
          version != null
              && (table.version() == version
                  || (table.version() == version + 1 && own.contains(table.root())));
    } else if (read instanceof BatchRead.Delivery delivery) {
      isOld = then.deliveries().contains(delivery.name());
    } else if (read instanceof BatchRead.Files files) {
      isOld = then.files().containsAll(files.hashes());
      if (!isOld && files.hashes().stream().anyMatch(then.files()::contains)) {
        return Optional.of(BatchRead.only(leaf, home, file -> !then.files().contains(file)));
      }
    }
    return isOld ? Optional.empty() : Optional.of(leaf);
  }

  /**
   * The rows beyond those of then, if all of those are still among them. A result that is stamped
   * with the clock is taken for a snapshot, which is of no use in part.
   */
  private Optional<Remainder> byComparison(InputMark then) {
    Optional<LogicalPlan> plan =
        mark.files().containsAll(then.files()) ? planAsOf(then, Set.of()) : Optional.empty();
    if (plan.isEmpty()) {
      return Optional.empty();
    }
    String[] stamps = stamps();
    if (stamps.length > 0 && stamps.length >= rows.columns().length) {
      return Optional.empty();
    }
    try {
      Dataset<Row> present = rows.drop(stamps);
      present.exceptAll(present); // Refuses the types that cannot be compared.
      // Apart from the present plan, whose common tables have the same ids.
      Dataset<Row> earlier = frame(plan.get()).drop(stamps).localCheckpoint();
      if (!earlier.exceptAll(present).isEmpty()) {
        return Optional.empty();
      }
      Dataset<Row> added = present.exceptAll(earlier);
      if (stamps.length == 0) {
        return Optional.of(new Remainder.Part(added));
      }
      return added.isEmpty() ? Optional.of(new Remainder.None()) : Optional.empty();
    } catch (Exception failure) { // Scala does not declare AnalysisException.
      if (failure instanceof AnalysisException
          || ExceptionUtils.indexOfType(failure, FileNotFoundException.class) >= 0) {
        return Optional.empty();
      }
      throw failure;
    }
  }

  private Optional<LogicalPlan> planAsOf(InputMark then, Set<Path> live) {
    IdentityHashMap<LogicalPlan, LogicalPlan> past = new IdentityHashMap<>();
    for (Map.Entry<LogicalPlan, BatchRead> read : reads.entrySet()) {
      LogicalPlan leaf = read.getKey();
      if (read.getValue() instanceof BatchRead.Files) {
        past.put(leaf, BatchRead.only(leaf, home, then.files()::contains));
      } else if (read.getValue() instanceof BatchRead.Delivery delivery
          && !then.deliveries().contains(delivery.name())) {
        past.put(leaf, AddedRows.emptied(leaf));
      } else if (read.getValue() instanceof BatchRead.Table table && !live.contains(table.root())) {
        Optional<LogicalPlan> version =
            Optional.ofNullable(then.tables().get(table.id()))
                .flatMap(number -> BatchRead.at(rows.sparkSession(), leaf, table.root(), number));
        if (version.isEmpty() && mark.deliveries().isEmpty()) {
          return Optional.empty();
        }
        past.put(leaf, version.orElse(leaf));
      }
    }
    return Optional.of(
        Plans.of(rows)
            .transformUpWithSubqueries(Plans.everyNode(node -> past.getOrDefault(node, node))));
  }

  private boolean mayLoseFiles(InputMark then) {
    return mark.files().stream().anyMatch(then.files()::contains)
        && new AddedRows(
                Plans.of(rows),
                leaf ->
                    reads.get(leaf) instanceof BatchRead.Files
                        ? Optional.of(AddedRows.emptied(leaf))
                        : Optional.empty(),
                leaf -> false)
            .plan()
            .isPresent();
  }

  private Dataset<Row> frame(LogicalPlan plan) {
    return Plans.frame(rows.sparkSession(), plan);
  }
}
