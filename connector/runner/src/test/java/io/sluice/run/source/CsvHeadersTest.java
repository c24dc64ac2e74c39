package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which line of a CSV file is its header, and what its columns are called. */
class CsvHeadersTest {

  private FileProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new FileProject(directory);
  }

  @Test
  void realNamesComeBeforeThoseGivenToRepeatedAndMissingOnes() {
    assertThat(project.csvColumns("a,a,a_2,,_c3\n1,2,3,4,5\n", ""))
        .containsExactly("a", "a_3", "a_2", "_c3_2", "_c3");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Full name\nAnn Lee\nSmith, John\nDoe, Jane\n",
        "Full name\nAnn\nSmith;John\nDoe;Jane\n",
        "Full name\nAnn Lee\nSmith|John\n",
        "Product tags\nred|blue\ngreen\nblack|white\n",
        "code\n1\nA;B\n2\n3\n",
        "name\nAnn\n\nSmith|John\nBob\n"
      })
  void valuesOfASingleColumnAreNoTitle(String file) {
    List<String> lines = file.lines().filter(line -> !line.isEmpty()).toList();
    String source =
        "path: in, format: csv, reader_kwargs: {rescuedDataColumn: rest, keepColumnNames: true}";

    Dataset<Row> rows = project.write("in/a.csv", file).read(source);

    assertThat(rows.columns()).containsExactly(lines.get(0), "rest");
    assertThat(rows.collectAsList().stream().map(row -> row.getString(0)).toList())
        .isEqualTo(lines.stream().skip(1).map(line -> line.replaceFirst(",.*", "")).toList());
  }

  @Test
  void valueThatIsAColumnsNameIsNoHeader() {
    project.write("in/a.csv", "kind\nage\nname\nsize\n");

    String source = "path: in, format: csv, as_stream: true, schema: name STRING";
    assertThatThrownBy(() -> project.read(source).collect())
        .rootCause()
        .hasMessageContaining("its header (kind) has none");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Customer list\nname,city\nAnn,Oslo\n",
        "Customers\n\nname, city\nAnn, Oslo\n",
        "Acme\nCustomers\nname,city\nAnn,1\nBo,2\nEnd of report\n",
        "Customer list\n\nname,city\n"
      })
  void titlesOfOneCellAreStillFound(String file) {
    assertThat(project.csvColumns(file, "")).containsExactly("name", "city");
  }
}
