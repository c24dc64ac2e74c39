package io.sluice.statement;

import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.withSetting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.testing.ScriptedLogStore;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Options among a table's properties bind the writes that name it by its path too. */
@Tag("slow")
class StoredOptionsTest extends TableTest {
  private static final String RULE = "metadata.properties.expect_or_drop.pos";

  @Test
  void aWriteMayAddRulesAndRepeatThemButNotChangeThem() {
    String listed = "[{\"name\": \"%s\", \"expr\": \"id <> %d\", \"action\": \"drop\"}]";
    table
        .write(RULE, "id > 0", "metadata.properties.expectations", listed.formatted("five", 5))
        .append(1, -1, 5);

    table
        .write("expect_or_drop.pos", "id > 0", "expectations", listed.formatted("six", 6))
        .append(2, -2, 5, 6);

    assertThat(table.ids()).containsExactly(1, 2);
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () -> table.write("expect_or_drop.pos", "true").append(-3),
        "ALTER TABLE");
    table.refusesAtOnce(
        ErrorCode.OPTION_CONFLICT,
        () -> table.write("expect.pos", "id > 0").append(-3),
        "two rules");
  }

  @Test
  void aResetKeepsTheTableThatHoldsThem() {
    table.write(RULE, "id > 0").append(1);

    table.write().reset();
    table.write().append(2, -2);

    assertThat(table.ids()).containsExactly(2);
  }

  @Test
  void aFurtherSinksRulesMustBeTheWrites() {
    table.write(RULE, "id > 0").append(1);
    TestWrite both =
        TestTable.local(lake.resolve("first"))
            .write("sinks", "[{\"path\": \"%s\"}]".formatted(table.path()));

    table.refusesAtOnce(ErrorCode.OPTION_CONFLICT, () -> both.append(-1), "rule 'pos'");
    both.with("expect_or_drop.pos", "id > 0").append(2, -2);

    assertThat(table.ids()).containsExactly(1, 2);
  }

  @Test
  void aRuleThatIsStoredWhileAWriteRunsFailsIt() {
    TestTable remote = TestTable.remote(table.folder());
    remote.write().append(1);
    ScriptedLogStore.beforeNextCommit(remote, () -> table.write(RULE, "id > 0").append());

    assertThatThrownBy(() -> remote.write().append(-1))
        .hasMessageContaining("changed its stored options");

    assertThat(table.ids()).containsExactly(1);
  }

  @Test
  void theSessionsWriterNamesAnOwnerButSharesNothing() {
    TestTable plain = TestTable.local(lake.resolve("plain"));
    table.writer("low").with("shared.where", "id < 5").append(1);
    table.writer("high").with("shared.where", "id >= 5").append(7);

    withSetting(
        "spark.pipeline.writer_id",
        "low",
        () -> {
          plain.write().append(1);
          table.write().overwrite(2, 3);
        });
    session().sql("CALL pipeline.system.reset('%s', writer_id => 'high')".formatted(table.path()));

    assertThat(plain.schema()).isEqualTo("struct<id:int>");
    assertThat(
            TestTable.text(
                session()
                    .sql("CALL pipeline.system.writers('%s')".formatted(table.path()))
                    .select("writer_id", "rows", "predicate")))
        .containsExactly("high 0 null", "low 2 id < 5");
  }
}
