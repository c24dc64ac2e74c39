package io.sluice.run.source;

import static io.sluice.testing.TestSpark.session;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sluice.error.Credentials;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.ingest.read.SourceContext;
import io.sluice.pipeline.ExternalSource;
import io.sluice.pipeline.SourceSpec;
import io.sluice.testing.TableTest;
import io.sluice.testing.TestPipeline;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Reads one declared source as a run would. */
abstract class ExternalTest extends TableTest {
  SourceSpec declare(String source) {
    return new TestPipeline(lake.resolve("project"))
        .withNodes("- name: a\n  source: " + source)
        .node("a")
        .sources()
        .get(0);
  }

  Dataset<Row> read(String source) {
    SourceSpec declared = declare(source);
    return read(declared, declared.isStream(), true);
  }

  static Dataset<Row> read(SourceSpec source, boolean isStream, boolean mayStore) {
    return SourceProjection.apply(
        source.shaping(),
        ExternalReader.read(
            (ExternalSource) source.origin(),
            new SourceContext(session(), isStream, Optional.empty(), mayStore, notice -> {})));
  }

  /** Nor may the stack trace hold the password, once it has passed the log's filter. */
  static void assertFails(Runnable read, ErrorCode code, String... mentions) {
    Throwable failure = catchThrowable(read::run);
    assertThat(failure)
        .isInstanceOf(PipelineException.class)
        .message()
        .startsWith("[" + code + "]")
        .contains(mentions)
        .doesNotContain("hunter");
    assertThat(Credentials.hide(ExceptionUtils.getStackTrace(failure))).doesNotContain("hunter");
  }
}
