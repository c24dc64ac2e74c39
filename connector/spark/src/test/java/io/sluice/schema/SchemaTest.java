package io.sluice.schema;

import static io.sluice.testing.ScriptedLogStore.beforeNextCommit;
import static io.sluice.testing.TestSpark.session;
import static io.sluice.testing.TestSpark.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.api.WriteResult;
import io.sluice.datafile.FilePlan;
import io.sluice.error.ErrorCode;
import io.sluice.testing.GeneratedCode;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestSpark;
import io.sluice.testing.TestTable;
import io.sluice.testing.TestWrite;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(GeneratedCode.class)
@Tag("slow")
class SchemaTest extends TableTest {

  private static Dataset<Row> select(String columns) {
    return session().sql("SELECT " + columns);
  }

  @Test
  void columnsAndFieldsMatchByNameIgnoringCase() {
    String pair = "named_struct('lo', 1, 'hi', 2)";
    table
        .write()
        .append(
            select(
                "1 qty, %s span, array(%s) spans, map('k', %s) named".formatted(pair, pair, pair)));
    String schema = table.schema();
    String swapped = "named_struct('HI', 90, 'lo', 10)";

    WriteResult result =
        table
            .write()
            .append(
                select(
                    "map('k', %s) named, array(%s, NULL) spans, %s span, 2 QTY"
                        .formatted(swapped, swapped, swapped)));

    assertThat(result.committer()).isEqualTo("kernel");
    assertThat(table.schema()).isEqualTo(schema);
    assertThat(table.rows())
        .containsExactly(
            "1 {1, 2} [{1, 2}] {k -> {1, 2}}", "2 {10, 90} [{10, 90}, null] {k -> {10, 90}}");
  }

  @Test
  @Tag("quick")
  void appendAddsColumnsWithoutRewritingItsFiles() {
    table.write().append(select("1 id, named_struct('a', 1) box, 'x' old"));
    Dataset<Row> wider = select("2 id, named_struct('b', 2) box, true fresh");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> table.write("mergeSchema", "false").append(wider),
        "box.b");

    assertThat(table.write().append(wider).committer()).isEqualTo("delta-spark");

    assertThat(table.rows()).containsExactly("1 {1, null} x null", "2 {null, 2} null true");
    assertThat(table.dataFiles()).hasSize(2).allMatch(name -> name.contains(FilePlan.MARK));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          1              | 1L
          1              | '1'
          1D             | 1L
          1F             | 1
          1.5BD          | 1.25BD
          DATE '2020-01-01' | TIMESTAMP '2020-01-01'
          array(1)       | array(1L)
          array(1)       | 1
          """)
  @Tag("quick")
  void typeThatCouldLoseDataIsRefused(String stored, String offered) {
    table.write().append(select(stored + " AS v"));

    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH,
        () -> table.write().append(select(offered + " AS v")),
        "column v");
  }

  @Test
  void narrowerTypesAreWidened() {
    table
        .write()
        .append(select("1L a, 1D b, CAST(1 AS DECIMAL(12, 2)) c, TIMESTAMP '2020-01-01' d, 'x' e"));

    table.write().append(select("2 a, 2.5F b, 3 c, DATE '2021-01-01' d, NULL e"));

    assertThat(table.rows()).contains("2 2.5 3.00 2021-01-01 00:00:00 null");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          INT           | 7L           | 5000000000L
          INT           | 7D           | 1.5D
          INT           | '7'          | 'seven'
          DECIMAL(5, 2) | '1.50'       | '1.505'
          FLOAT         | 0.1D         | 0.123456789012D
          DATE          | '2020-01-02' | '2020-01-02 10:00'
          """)
  void declaredTypeTakesOnlyValuesThatItKeeps(String type, String fitting, String changed) {
    TestWrite write = table.write("schema_definition", "v " + type);

    TestSpark.withSetting(
        "spark.sql.ansi.enabled",
        "false",
        () ->
            table.refuses(
                ErrorCode.VALUE_INVALID,
                () -> write.append(select(changed + " AS v")),
                "column v"));
    write.append(select(fitting + " AS v"));

    assertThat(table.rows("v = CAST(%s AS %s)".formatted(fitting, type))).containsExactly("true");
  }

  @Test
  void schemaDefinitionAndMetadataDescribeANewTable() {
    table
        .write(
            "schema_definition",
            "code VARCHAR(2), id BIGINT NOT NULL, box STRUCT<w: INT>",
            "metadata.comment",
            "Orders",
            "metadata.columns.ID.comment",
            "key",
            "metadata.columns.box.w.comment",
            "width",
            "metadata.properties.ownerTeam",
            "sales")
        .append(1);

    StructType schema = table.read().schema();
    assertThat(schema.simpleString()).isEqualTo("struct<code:string,id:bigint,box:struct<w:int>>");
    assertThat(schema.apply("id").getComment().get()).isEqualTo("key");
    assertThat(((StructType) schema.apply("box").dataType()).apply("w").getComment().get())
        .isEqualTo("width");
    assertThat(table.<String>detail("description")).isEqualTo("Orders");
    assertThat(table.properties()).containsEntry("ownerTeam", "sales");
    table.refuses(
        ErrorCode.CONSTRAINT_VIOLATED,
        () -> table.write().append(values("id, code", "(2, 'abc')")),
        "length");
    table.refusesAtOnce(
        ErrorCode.SCHEMA_MISMATCH, () -> table.write().append(select("'x' code")), "NOT NULL");
    assertThat(table.write("metadata.comment", "Orders").append(2).committer()).isEqualTo("kernel");
  }

  @Test
  void whatDeltaCannotStoreIsRefusedBeforeAnyTask() {
    Map<String, String> reasons =
        Map.of(
            "1 a, 2 A",
            "repeats",
            "1 `unit cost`",
            "columnMapping",
            "INTERVAL 1 DAY wait",
            "wait",
            "1 a, array() b",
            "no type",
            "NULL a",
            "no column");
    reasons.forEach(
        (columns, reason) ->
            table.refusesAtOnce(
                ErrorCode.SCHEMA_INVALID, () -> table.write().append(select(columns)), reason));

    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID,
        () -> table.write().partitionBy("dai").append(select("1 id, 2 day")),
        "'day'");
    table.refusesAtOnce(ErrorCode.LAYOUT_INVALID, () -> table.write().partitionBy("id").append(1));
    table.refusesAtOnce(
        ErrorCode.LAYOUT_INVALID,
        () -> table.write().clusterBy("tags").append(select("1 id, array(1) tags")));
    table.refusesAtOnce(
        ErrorCode.OPTION_INVALID,
        () -> table.write("schema_definition", "id INTEGR").append(1),
        "INTEGR");
    table.refusesAtOnce(
        ErrorCode.OPTION_INVALID,
        () -> table.write("metadata.columns.ids.comment", "x").append(1),
        "'id'");
    table.refusesAtOnce(
        ErrorCode.OPTION_INVALID,
        () -> table.write("metadata.properties.delta.appendOnli", "true").append(1),
        "appendOnli");
  }

  /** A user-defined type, as MLlib's vectors are. */
  public static final class LabelType
      extends org.apache.spark.sql.types.UserDefinedType<StringBuilder> {
    @Override
    public DataType sqlType() {
      return DataTypes.StringType;
    }

    @Override
    public Object serialize(StringBuilder label) {
      return UTF8String.fromString(label.toString());
    }

    @Override
    public StringBuilder deserialize(Object stored) {
      return new StringBuilder(stored.toString());
    }

    @Override
    public Class<StringBuilder> userClass() {
      return StringBuilder.class;
    }
  }

  @Test
  void typeThatKernelCannotReadGoesThroughDeltaSpark() {
    StructType schema = new StructType().add("id", "INT").add("label", new LabelType());
    Dataset<Row> rows =
        session()
            .createDataFrame(
                List.of(
                    RowFactory.create(1, new StringBuilder("a")),
                    RowFactory.create(-1, new StringBuilder("b"))),
                schema);
    TestWrite write = table.write("expect_or_quarantine.positive", "id > 0");
    write.append(rows);

    assertThat(write.overwrite(rows).committer()).isEqualTo("delta-spark");

    assertThat(table.rows()).containsExactly("1 a");
    assertThat(table.quarantine().rows("label")).containsExactly("b");
  }

  @Test
  void untypedColumnGetsItsTypeLater() {
    table.write().append(select("1 id, NULL note"));
    table.write().overwrite(select("1 id, NULL note"));
    table.write().append(select("2 id, 'x' note"));

    assertThat(table.rows()).containsExactly("1 null", "2 x");
  }

  @Test
  void filesAreRewrittenIfARivalRedefinedTheTable() {
    TestTable remote = TestTable.remote(table.folder());
    remote.write().append(values("id, p", "(1, 'a')"));
    beforeNextCommit(
        remote, () -> remote.write().partitionBy("p").overwrite(values("p, id", "('b', 2L)")));

    remote.write().append(values("id, p", "(3, 'c')"));

    assertThat(remote.rows()).containsExactly("b 2", "c 3");
    assertThat(remote.dataFiles()).hasSize(3);
  }

  @Test
  void constraintAddedDuringAWriteStillBindsIt() {
    TestTable remote = TestTable.remote(table.folder());
    remote.write().append(1);
    beforeNextCommit(
        remote, () -> remote.sql("ALTER TABLE $t ADD CONSTRAINT positive CHECK (id > 0)"));

    assertThatThrownBy(() -> remote.write().append(-1)).hasMessageContaining("CONSTRAINT_VIOLATED");

    assertThat(remote.ids()).containsExactly(1);
    assertThat(remote.dataFiles()).hasSize(1);
  }
}
