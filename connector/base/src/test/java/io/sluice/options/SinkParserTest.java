package io.sluice.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.spec.Expectation;
import io.sluice.spec.Expectation.Action;
import io.sluice.spec.Expectation.Tolerance;
import io.sluice.spec.Mode;
import io.sluice.spec.Refresh;
import io.sluice.spec.ResetMode;
import io.sluice.spec.Sharing;
import io.sluice.spec.SinkSpec;
import io.sluice.spec.TableDirectory;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SinkParserTest {

  /** Options as {@code key=value; key=value}, on top of a path. */
  private static SinkSpec parse(String options) {
    Map<String, String> all = new HashMap<>(Map.of("path", "/lake/orders/"));
    Arrays.stream(options.split("; "))
        .filter(pair -> !pair.isEmpty())
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> all.put(pair[0], pair[1]));
    return WriteParser.parse(all, WriteContext.batch(Mode.APPEND), TableDirectory.NONE).first();
  }

  @Test
  void defaultsAreThoseOfTheContract() {
    SinkSpec spec = parse("");

    assertThat(spec.mode()).isEqualTo(Mode.APPEND);
    assertThat(spec.refresh()).isEqualTo(Refresh.INCREMENTAL);
    assertThat(spec.resetMode()).isEqualTo(ResetMode.DROP);
    assertThat(spec.sharing()).isEqualTo(new Sharing.Unshared());
    assertThat(spec.isQuarantine()).isFalse();
    assertThat(spec.target().addsColumns()).isTrue();
    assertThat(spec.quarantine().orElseThrow().path()).isEqualTo("/lake/orders_quarantine");
  }

  @Test
  void keysAndEnumValuesIgnoreCaseButNamesKeepIt() {
    SinkSpec spec =
        parse(
            "MODE=Overwrite; Shared.Writer_Id=East; EXPECT.OnTime=x; Metadata.Properties.myKey=V;"
                + " writer_kwargs.MERGESCHEMA=False");

    assertThat(spec.mode()).isEqualTo(Mode.OVERWRITE);
    assertThat(spec.sharing())
        .isEqualTo(new Sharing.ByColumn(Optional.of("East"), Optional.empty()));
    assertThat(spec.expectations())
        .containsExactly(new Expectation("OnTime", "x", Action.WARN, Tolerance.NONE));
    assertThat(spec.target().properties()).isEqualTo(Map.of("myKey", "V"));
    assertThat(spec.target().addsColumns()).isFalse();
  }

  @Test
  void listedRulesTakeLaktorysShapes() {
    SinkSpec spec =
        parse(
            """
            expectations=[{"name": "b", "expr": {"expr": "x > 0", "type": "SQL"}, "action": "Drop", "type": "ROW", "tolerance": {"abs": null, "rel": 0.5}},
            {"name": "a", "expr": "y"}]\
            """);

    assertThat(spec.expectations())
        .containsExactly(
            new Expectation(
                "b", "x > 0", Action.DROP, new Tolerance.Fraction(new BigDecimal("0.5"))),
            new Expectation("a", "y", Action.WARN, Tolerance.NONE));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          shared.writerid=a                         | OPTION_UNKNOWN  | 'shared.writer_id'
          expect_or_quarantin.pos=x                 | OPTION_UNKNOWN  | 'expect_or_quarantine.pos'
          metadata.column.id.comment=x              | OPTION_UNKNOWN  | 'metadata.columns.id.comment'
          quarantine.pth=x                          | OPTION_UNKNOWN  | 'quarantine.path'
          quarantine.mode=append                    | OPTION_UNKNOWN  | 'quarantine.mode' is not
          writer_kwargs.compresion=zstd             | OPTION_UNKNOWN  | 'writer_kwargs.compression'
          expect.=x                                 | OPTION_UNKNOWN  | 'expect.<name>'
          refresh=ful                               | OPTION_INVALID  | Did you mean 'full'
          shared=yes                                | OPTION_INVALID  | 'yes'
          shared.writer_id=                         | OPTION_INVALID  | shared.writer_id
          txnAppId=a; txnVersion=-1                 | OPTION_INVALID  | '-1'
          compression=zip                           | OPTION_INVALID  | 'gzip'
          metadata.properties.sluice.shared.column=x | OPTION_INVALID | keeps for itself
          expectations=[{                           | OPTION_INVALID  | malformed
          expectations={}                           | OPTION_INVALID  | not a list
          expectations=[{"name":"a"}]               | OPTION_INVALID  | the expr of rule 'a' is missing
          expectations=[{"name":"a","exp":"x"}]     | OPTION_INVALID  | Did you mean 'expr'
          expectations=[{"name":"a","expr":"x","action":"dorp"}] | OPTION_INVALID | Did you mean 'drop'
          expectations=[{"name":"a","expr":"x","tolerance":{"rel":5}}] | OPTION_INVALID | from 0 to 1
          expectations=[{"name":"a","expr":"x","tolerance":{"abs":0.5}}] | OPTION_INVALID | number of rows
          expectations=[{"name":"a","expr":"x","tolerance":{"abs":1,"rel":0}}] | OPTION_INVALID | either
          writer_methods=[{"name":"bucketBy"}]      | OPTION_INVALID  | 'bucketBy'
          writer_methods=[{"name":"option","args":["a"]}] | OPTION_INVALID | do not fit option
          txnAppId=a                                | OPTION_MISSING  | txnVersion
          is_quarantine=true                        | OPTION_MISSING  | no rule
          expect.a=x; expect_or_drop.A=y            | OPTION_CONFLICT | two rules
          shared=false; shared.writer_id=a          | OPTION_CONFLICT | shared is false
          shared.column=a; shared.where=x           | OPTION_CONFLICT | keep one
          full_refresh=true; refresh=reset          | OPTION_CONFLICT | full_refresh
          replaceWhere=x                            | OPTION_CONFLICT | not overwrite
          replaceWhere=x; mode=overwrite; refresh=full | OPTION_CONFLICT | refresh replaces all
          overwriteSchema=true                      | OPTION_CONFLICT | whole table
          overwriteSchema=true; mode=overwrite; reset_mode=truncate | OPTION_CONFLICT | keeps it
          mergeSchema=true; writer_kwargs.mergeSchema=false | OPTION_CONFLICT | set twice
          as_stream=true                            | OPTION_CONFLICT | the frame is a batch
          mode=complete                             | OPTION_CONFLICT | for streams
          mode=merge                                | OPTION_MISSING  | primary_keys
          format=kafka                              | OPTION_CONFLICT | 'path' does not apply to format 'kafka'
          format=csv; shared.writer_id=a            | UNSUPPORTED     | 'shared.writer_id' is not supported for format 'csv'
          format=orc; shared=true                   | UNSUPPORTED     | shared is not supported for format 'orc'
          format=json; mode=merge                   | UNSUPPORTED     | 'merge' is not supported for format 'json'
          format=text; reset_mode=truncate          | UNSUPPORTED     | truncate is not supported for format 'text'
          format=avro; metadata.comment=x           | UNSUPPORTED     | 'metadata.comment'
          format=csv; replaceWhere=x; mode=overwrite | UNSUPPORTED    | 'replaceWhere'
          format=csv; __clustering_columns=["a"]    | UNSUPPORTED     | clusterBy
          format=parquet; writer_kwargs.header=true | UNSUPPORTED     | 'header' is not supported for format 'parquet'
          format=csv; writer_kwargs.heder=true      | OPTION_UNKNOWN  | 'writer_kwargs.header'
          format=csv; header=yes                    | OPTION_INVALID  | 'yes'
          format=orc; compression=gzip              | OPTION_INVALID  | zlib
          shared.where=x; quarantine.format=json    | UNSUPPORTED     | quarantine.format
          pipeline_view_name=v                      | OPTION_CONFLICT | two targets, path and pipeline_view_name
          table_name=t                              | OPTION_CONFLICT | two targets, path and table_name
          checkpoint_path=a; checkpointLocation=b   | OPTION_CONFLICT | different folders
          custom_writer=a.B; mode=append            | OPTION_CONFLICT | mode 'append'
          custom_writer=a.B; shared.writer_id=a     | OPTION_CONFLICT | does not apply to a custom_writer
          custom_writer=a.B; __partition_columns=["a"] | OPTION_CONFLICT | partitionBy does not apply
          custom_writer.args.url=x                  | OPTION_MISSING  | custom_writer is not
          sinks=["/other"]                          | OPTION_INVALID  | sinks[0] is not an object
          merge_cdc_options.scd_type=2              | OPTION_MISSING  | primary_keys
          expectations=[{"name":"a","expr":"x","type":"AGGREGATE","action":"drop"}] | OPTION_INVALID | no row to drop
          expectations=[{"name":"a","expr":"x","type":"AGGREGATE","tolerance":{"rel":0.1}}] | OPTION_INVALID | to tolerate
          """)
  void refusalNamesTheTargetTheValueAndTheWayOut(String options, ErrorCode code, String mention) {
    assertThatThrownBy(() -> parse(options))
        .isInstanceOfSatisfying(
            PipelineException.class,
            refusal -> {
              assertThat(refusal.code()).isEqualTo(code);
              assertThat(refusal.remedy()).endsWith(".");
            })
        .hasMessageContainingAll("'/lake/orders/'", mention);
  }

  @ParameterizedTest
  @ValueSource(strings = {"s3a://bucket", "s3a://bucket/", "/", ".", "lake/.."})
  void pathWithNoFolderNameHasNoDefaultQuarantine(String path) {
    assertThat(parse("path=" + path).quarantine()).isEmpty();
    assertThatThrownBy(() -> parse("expect_or_quarantine.a=x; path=" + path))
        .hasMessageContaining("quarantine.path");
  }

  @Test
  void secretsAreNeverShown() {
    String credentials = "path=s3a://key:hunter2@bucket/orders; fs.s3a.secret.key=hunter2";

    assertThat(parse(credentials).toString()).doesNotContain("hunter2");
    assertThatThrownBy(() -> parse(credentials + "; passwrd=hunter2"))
        .hasMessageContaining("bucket/orders")
        .hasMessageNotContaining("hunter2");
  }
}
