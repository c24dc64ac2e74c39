package io.sluice.history;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.ExpectationResult;
import io.sluice.api.WriteResult;
import io.sluice.error.PipelineException;
import io.sluice.history.Step.Item;
import io.sluice.history.Step.Kind;
import io.sluice.history.Step.Write;
import io.sluice.history.TableModel.Counts;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random writes by several writers, mixed with plain Delta's commands, against {@link TableModel}.
 *
 * <p>Takes -Dseed=N, -Dmodel.histories=N (one for each seed from that one on), -Dmodel.steps=N, and
 * -Dmodel.readEvery=N, the steps between two comparisons of all rows.
 */
class RandomHistoryTest extends TableTest {
  private static final int STEPS = Integer.getInteger("model.steps", 28);
  private static final int READ_EVERY = Integer.getInteger("model.readEvery", 3);

  private final Map<String, Integer> tally = new TreeMap<>();
  private Setup setup;
  private TableModel model;

  static LongStream seeds() {
    long first = Long.getLong("seed", 0);
    return LongStream.range(first, first + Integer.getInteger("model.histories", 1));
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void theTableItsQuarantineAndEachResultAreTheModels(long seed) {
    setup = Setup.number(seed);
    model = new TableModel(setup);
    RandomSteps steps = new RandomSteps(seed, setup, model);
    StringBuilder taken = new StringBuilder();
    try {
      for (int number = 1; number <= STEPS; number++) {
        Step step = steps.next();
        taken.append("%n%d. %s".formatted(number, step));
        take(step);
        if (number % READ_EVERY == 0 || number == STEPS) {
          compare(table, model.rows());
          compare(table.quarantine(), model.rejects());
        }
      }
    } catch (AssertionError | Exception failure) {
      throw new AssertionError(
          "-Dseed=%d, %s: %s%nafter the steps%s".formatted(seed, setup, failure, taken), failure);
    }
    System.out.printf("seed %d, %s, %d steps: %s%n", seed, setup, STEPS, tally);
  }

  private void take(Step step) {
    if (step instanceof Write write) {
      take(write);
      return;
    }
    count("plain Delta", 1);
    if (step instanceof Step.Delete delete) {
      table.sql("DELETE FROM $t WHERE id % 4 = " + delete.remainder());
      model.delete(id -> id % 4 == delete.remainder());
    } else if (step instanceof Step.AddColumn column) {
      table.sql("ALTER TABLE $t ADD COLUMN extra%d INT".formatted(column.number()));
      model.addColumn();
    } else if (step instanceof Step.Constrain constraint) {
      table.sql(
          constraint
              .forbidden()
              .map(qty -> "ALTER TABLE $t ADD CONSTRAINT allowed CHECK (qty <> " + qty + ")")
              .orElse("ALTER TABLE $t DROP CONSTRAINT allowed"));
      model.constrain(constraint.forbidden());
    } else if (step instanceof Step.Upkeep upkeep) {
      TestTable kept = upkeep.onQuarantine() ? table.quarantine() : table;
      // VACUUM would refuse the retention, and list the folder in 10,000 tasks.
      withSetting(
          "spark.databricks.delta.retentionDurationCheck.enabled",
          "false",
          () ->
              withSetting(
                  "spark.sql.sources.parallelPartitionDiscovery.parallelism",
                  "1",
                  () -> kept.sql(upkeep.sql())));
    }
  }

  private void take(Write write) {
    long commits = table.commits();
    long quarantineCommits = table.quarantine().commits();
    TableModel.Outcome expected = model.write(write);
    if (expected instanceof Counts counts) {
      WriteResult result = send(write);
      assertThat(countsOf(result)).isEqualTo(counts);
      if (write.kind().merges()) {
        long events = result.merge().orElseThrow().counts().values().stream().reduce(0L, Long::sum);
        assertThat(events).as("events in %s", result.merge()).isEqualTo(counts.written());
      }
      assertThat(table.commits() - commits).as("commits of one write").isLessThanOrEqualTo(1);
      count("by " + result.committer(), 1);
      count("input rows", write.items().size());
      return;
    }
    if (expected instanceof TableModel.Refused refused) {
      assertThatThrownBy(() -> send(write))
          .isInstanceOfSatisfying(
              PipelineException.class,
              failure -> assertThat(failure.code()).as("%s", failure).isEqualTo(refused.code()));
      count("refused", 1);
    } else {
      assertThat(send(write)).isEqualTo(WriteResult.NOTHING);
      count("replays", 1);
    }
    assertThat(table.commits()).as("commits").isEqualTo(commits);
    assertThat(table.quarantine().commits())
        .as("quarantine's commits")
        .isEqualTo(quarantineCommits);
  }

  private WriteResult send(Write write) {
    TestWrite call =
        switch (setup.sharing()) {
          case COLUMN -> table.writer(write.writer());
          case PREDICATE ->
              table
                  .writer(write.writer())
                  .with("shared.where", "region = '" + write.writer() + "'");
          case NONE -> table.write("reset_mode", "truncate");
        };
    if (write.transaction().isPresent()) {
      call = call.txn(write.transaction().get().application(), write.transaction().get().version());
    }
    if (write.kind() == Kind.RESET) {
      return call.reset();
    }
    for (TableModel.Rule rule : TableModel.RULES) {
      String prefix = rule.action().equals("warn") ? "expect." : "expect_or_" + rule.action() + ".";
      call = call.with(prefix + rule.name(), rule.sql());
    }
    if (write.kind().merges()) {
      call =
          call.with("merge_cdc_options.primary_keys", "id", "merge_cdc_options.order_by", "seq")
              .with("merge_cdc_options.scd_type", "" + setup.scdType())
              .with("merge_cdc_options.delete_where", "op = 'delete'")
              .with("merge_cdc_options.exclude_columns", "op");
    }
    call = setup.partitioned() ? call.partitionBy("region") : call;
    return switch (write.kind()) {
      case OVERWRITE -> call.overwrite(frame(write));
      case REPLACE_WHERE -> call.with("replaceWhere", "id % 2 = 0").overwrite(frame(write));
      case FULL_REFRESH, FULL_MERGE -> call.with("refresh", "full").append(frame(write));
      default -> call.append(frame(write));
    };
  }

  private Dataset<Row> frame(Write write) {
    StructType schema = new StructType();
    for (String column : input(write, new Item(0, 0, 0, 0, false)).keySet()) {
      boolean isText = column.equals("region") || column.equals("op");
      schema = schema.add(column, isText ? DataTypes.StringType : DataTypes.IntegerType);
    }
    return session()
        .createDataFrame(
            write.items().stream()
                .map(item -> RowFactory.create(input(write, item).values().toArray()))
                .toList(),
            schema);
  }

  private Map<String, Object> input(Write write, Item item) {
    Map<String, Object> row = TableModel.columns(setup, write.writer(), item, write.extras());
    if (write.kind().merges()) {
      row.put("op", item.deletes() ? "delete" : "upsert");
    }
    return row;
  }

  private static Counts countsOf(WriteResult result) {
    return new Counts(
        result.rowsIn(),
        result.rowsWritten(),
        result.rowsQuarantined(),
        result.rowsDropped(),
        result.expectations().stream()
            .sorted(Comparator.comparing(ExpectationResult::name))
            .toList());
  }

  /** Reports only the difference, since the tables grow long. */
  private void compare(TestTable actual, List<Map<String, Object>> expected) {
    List<Map<String, Object>> missing = new ArrayList<>(expected);
    List<Map<String, Object>> unexpected = new ArrayList<>();
    if (model.exists()) {
      for (Row row : actual.read().drop("_quarantined_at").collectAsList()) {
        Map<String, Object> columns = columnsOf(row);
        if (!missing.remove(columns)) {
          unexpected.add(columns);
        }
      }
    }
    assertThat(missing.size() + unexpected.size())
        .withFailMessage("%s lacks %s and should not have %s", actual.path(), missing, unexpected)
        .isZero();
    count("rows compared", expected.size());
  }

  private static Map<String, Object> columnsOf(Row row) {
    Map<String, Object> columns = new TreeMap<>();
    for (int index = 0; index < row.size(); index++) {
      if (!row.isNullAt(index)) {
        boolean isList = row.get(index) instanceof scala.collection.Seq;
        columns.put(row.schema().fieldNames()[index], isList ? row.getList(index) : row.get(index));
      }
    }
    return columns;
  }

  private void count(String what, int howMany) {
    tally.merge(what, howMany, Integer::sum);
  }
}
