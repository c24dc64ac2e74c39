package io.sluice.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.error.PipelineException;
import io.sluice.name.TableName;
import io.sluice.spec.Mode;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableNamesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          orders                |       |          | orders
          sales.orders          | SALES | pipeline | pipeline.sales.orders
          pipeline.sales.orders | sales | pipeline | pipeline.sales.orders
          `a.b`.`c``d`          |       |          | `a.b`.`c``d`
          my-orders             | eu.de |          | eu.de.`my-orders`
          sales.orders          | other |          | does not fit
          other.sales.orders    |       | pipeline | does not fit
          sales..orders         |       |          | is not a name
                                | sales |          | but table_name is not
          """)
  void theThreeOptionsMakeOneName(String table, String schema, String catalog, String expected) {
    Map<String, String> options = new HashMap<>();
    options.put("table_name", table);
    options.put("schema_name", schema);
    options.put("catalog_name", catalog);
    options.values().removeIf(Objects::isNull);
    Supplier<String> located =
        () ->
            WriteParser.parse(options, WriteContext.batch(Mode.APPEND), TableName::toString)
                .first()
                .target()
                .path();

    if (expected.contains(" ")) {
      assertThatThrownBy(located::get)
          .isInstanceOf(PipelineException.class)
          .hasMessageContaining(expected);
    } else {
      assertThat(located.get()).isEqualTo(expected);
    }
  }
}
