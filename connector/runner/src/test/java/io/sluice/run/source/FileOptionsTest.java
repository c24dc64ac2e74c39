package io.sluice.run.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileOptionsTest {
  private FileProject project;

  @BeforeEach
  void createProject(@TempDir Path directory) {
    project = new FileProject(directory);
  }

  @Test
  void autoLoaderOptionsMeanTheSameWithAndWithoutTheirPrefix() {
    String source =
        "path: in, format: json, as_stream: true, reader_kwargs: {@inferColumnTypes: true,"
            + " @schemaHints: a INT, @maxFilesPerTrigger: 2, fs.Own.key: x}";

    assertThat(project.parse(source.replace("@", "cloudFiles.")))
        .isEqualTo(project.parse(source.replace("@", "")));
    assertThat(project.parse(source.replace("@", "cloudFiles.")).options())
        .containsEntry("maxfilespertrigger", "2")
        .containsEntry("fs.Own.key", "x");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          format: csv, reader_kwargs: {seperator: x} | 'seperator' is not an option for csv files
          format: json, reader_kwargs: {cloudFiles.schemaHint: a INT} | Did you mean 'schemaHints'?
          format: csv, reader_kwargs: {schemaEvolutionMode: add} | addNewColumns, rescue
          format: csv, reader_kwargs: {cloudFiles.format: json} | the source's format, csv
          format: csv, reader_kwargs: {dateFormat: YYYY-MM-dd} | dd/MM/yyyy
          format: csv, reader_kwargs: {encoding: klingon} | UTF-8
          format: csv, reader_kwargs: {sep: a, delimiter: b} | also set under another name
          format: csv, reader_kwargs: {maxFilesPerTrigger: 1} | applies only to a stream
          format: csv, schema_location: x | applies only to a stream
          format: csv, schema: a INT, reader_kwargs: {schemaEvolutionMode: addNewColumns} | schemaHints instead
          format: csv, infer_schema: true, reader_kwargs: {cloudFiles.inferColumnTypes: false} | contradicts
          format: csv, as_stream: true, reader_kwargs: {cleanSource: archive} | sourceArchiveDir
          format: csv, as_stream: true, reader_kwargs: {cleanSource: delete, ignoreCorruptFiles: true} | could not be read
          format: xml | rowTag
          format: excel, reader_kwargs: {dataAddress: 'C3:A1'} | Sheet1!B2:F90
          """)
  void badOptionsAreRefusedWithTheirLine(String source, String message) {
    assertThatThrownBy(() -> project.parse("path: in, " + source))
        .hasMessageContainingAll("pipeline.yaml:3", message);
  }
}
