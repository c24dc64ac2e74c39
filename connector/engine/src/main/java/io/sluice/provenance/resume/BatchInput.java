package io.sluice.provenance.resume;

import io.sluice.catalyst.Plans;
import io.sluice.provenance.Digest;
import io.sluice.provenance.QueryFingerprint;
import io.sluice.provenance.Source;
import java.io.FileNotFoundException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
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

/** A batch's rows with what they are read from, to be compared with an earlier run's. */
public final class BatchInput {
  private static final String CONTENT = "rows ";
  private static final String EXACT_TIMES =
      "map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSSXXX', 'timestampNTZFormat', 'yyyy-MM-dd"
          + " HH:mm:ss.SSSSSS')";

  private final Dataset<Row> rows;
  private final String home;
  private final ClockUse time;
  private final ClockUse date;
  private final InputMark mark;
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
    this(rows, partsOf(query, settings), deliveries, home);
  }

  private BatchInput(Dataset<Row> rows, Set<String> query, Set<String> deliveries, String home) {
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
    if (date.choosesRows()) {
      String zone = rows.sparkSession().conf().get("spark.sql.session.timeZone");
      parts.add(Digest.ofText(LocalDate.now(DateTimeUtils.getZoneId(zone)).toString()));
    }
    this.mark = new InputMark(parts, tables, files, deliveries);
  }

  private BatchInput(BatchInput read, Dataset<Row> kept, String content) {
    this.rows = kept;
    this.home = read.home;
    this.time = read.time;
    this.date = read.date;
    this.reads.putAll(read.reads);
    this.mark = new InputMark(read.mark.query(), Map.of(), Set.of(CONTENT + content), Set.of());
  }

  /**
   * Where the sources cannot tell whether the rows are those of another run, the rows must: this
   * computes them once, and marks them by a hash that leaves the clock's stamps out.
   */
  public BatchInput recognizable(UnaryOperator<Dataset<Row>> keep) {
    if (doubtAbout(mark).isEmpty()) {
      return this;
    }
    Dataset<Row> kept = keep.apply(rows);
    Row content =
        kept.drop(stamps())
            .selectExpr(
                "count(*)",
                "sum(CAST(xxhash64(to_json(struct(0, *), %s)) AS DECIMAL(20)))"
                    .formatted(EXACT_TIMES))
            .first();
    return new BatchInput(this, kept, Digest.ofText(content.toString()));
  }

  public Dataset<Row> rows() {
    return rows;
  }

  public InputMark mark() {
    return mark;
  }

  /**
   * What is new since then. Where that is not certain, it is all the rows.
   *
   * @param own the tables that the earlier run has committed to, which is no news to it
   */
  public Remainder since(InputMark then, Set<Path> own) {
    if (hasTheRowsOf(then)) {
      return new Remainder.None();
    }
    Optional<String> doubt = doubtAbout(then);
    if (doubt.isPresent()) {
      return new Remainder.All(doubt.get());
    }
    IdentityHashMap<LogicalPlan, Optional<LogicalPlan>> news = new IdentityHashMap<>();
    reads.forEach((leaf, read) -> news.put(leaf, newIn(leaf, read, then, own)));
    if (!showsDeliveries()) {
      return then.deliveries().containsAll(mark.deliveries())
          ? new Remainder.None()
          : new Remainder.All("a step hides which of its rows are new");
    }
    AddedRows added =
        new AddedRows(
            Plans.of(rows),
            leaf -> news.getOrDefault(leaf, Optional.empty()),
            leaf -> reads.get(leaf) instanceof BatchRead.Delivery);
    if (added.areNone()) {
      return new Remainder.None();
    }
    Optional<Dataset<Row>> byFiles = added.plan().map(this::frame);
    // A table's new rows show only in a comparison.
    boolean compares =
        byFiles.isEmpty()
            || Plans.leaves(Plans.of(rows)).stream()
                .anyMatch(
                    leaf ->
                        reads.get(leaf) instanceof BatchRead.Table
                            && mark.deliveries().isEmpty()
                            && news.getOrDefault(leaf, Optional.empty()).isPresent());
    return (compares ? byComparison(then) : Optional.<Remainder>empty())
        .or(() -> byFiles.map(Remainder.Part::new))
        .orElse(new Remainder.All("its input has changed, and not only by new rows"));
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
        || mark.deliveries().isEmpty() != then.deliveries().isEmpty()
        || (!mark.files().containsAll(then.files()) && !mayLoseFiles(then))) {
      return Optional.empty();
    }
    return planAsOf(then, live)
        .map(plan -> new BatchInput(frame(plan), mark.query(), then.deliveries(), home));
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
    if (!mark.query().containsAll(then.query())) {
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
    return mark.equals(then) && mark.files().stream().anyMatch(hash -> hash.startsWith(CONTENT));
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

  /** Each column is a part, so that one which a new file brings makes no other query. */
  private static Set<String> partsOf(QueryFingerprint query, List<String> settings) {
    List<String> parts = new ArrayList<>(settings);
    parts.add(query.rows());
    query.columns().forEach(column -> parts.add(column.name() + " " + column.value()));
    for (Source source : query.lookups()) {
      // A table is known by its id, which stays when it is renamed.
      String name = source.kind().equals("table") ? source.writer() : source.name();
      parts.add(name + " " + source.options());
    }
    query.settings().forEach((key, value) -> parts.add(key + " " + value));
    return Set.copyOf(parts.stream().map(Digest::ofText).toList());
  }
}
