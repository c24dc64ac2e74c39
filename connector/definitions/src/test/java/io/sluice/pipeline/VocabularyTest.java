package io.sluice.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class VocabularyTest {
  private static final String STRING = "\"(?:[^\"\\\\\\n]++|\\\\.)*+\"";
  private static final Pattern JOINED_STRINGS =
      Pattern.compile(STRING + "(?:\\s*+\\+\\s*+" + STRING + ")*+");
  private static final Pattern ONLY_NATIVE =
      Pattern.compile(
          "\\b(\\w+_kwargs|schema_(definition|location|overrides)|infer_schema|as_stream|has_header"
              + "|whole_sink|merge_cdc_options|primary_keys|order_by|(delete|truncate)_where"
              + "|(in|ex)clude_columns|track_history_columns|from_snapshot|snapshot_version"
              + "|allow_empty_snapshot|null_equals_null|checkpoint_path|pipeline_view_name"
              + "|is_quarantine|reset_mode|func_name|custom_(reader|writer)|shared\\.\\w+"
              + "|overwriteSchema|metadata\\.properties)\\b|mergeSchema=|a tolerance|\\{df}");

  /** Where the messages about data are, which a pipeline of any format can get. */
  private static final String ABOUT_DATA = "ingest|merge|schema|quality";

  @ParameterizedTest
  @EnumSource(names = {"DLT", "PLUMBER"})
  void noMessageAdvisesANativeKey(Vocabulary format) throws IOException {
    List<String> advice =
        messagesIn(ABOUT_DATA + "|write|format|run|definition/(node|source|yaml)|options").stream()
            .filter(text -> text.matches("[A-Z].*\\."))
            .map(format::advice)
            .toList();

    assertThat(advice).hasSizeGreaterThan(300);
    assertThat(advice).filteredOn(ONLY_NATIVE.asPredicate()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"DLT", "PLUMBER"})
  void everyMessageAboutDataHasTheFormatsWords(Vocabulary format) throws IOException {
    assertThat(messagesIn(ABOUT_DATA).stream().map(format::statement))
        .filteredOn(ONLY_NATIVE.asPredicate())
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          Set reader_kwargs: {multiLine: true}. | Set multiLine => true. | Set options: {multiLine: true}.
          Name it in reader_kwargs, as in {sep: ';'}. | Name it in the reader's options, as in sep => ';'. | Name it in the load's options, as in {sep: ';'}.
          Set skipChangeCommits in reader_kwargs. | Set skipChangeCommits in WITH (...) after the table. | Set skipChangeCommits in a delta load's options.
          Declare it in schema_definition. | Declare it in the column list. | Declare it in table_schema.
          Check primary_keys and merge_cdc_options.order_by. | Check KEYS and SEQUENCE BY. | Check keys and sequence_by.
          Check the source. Or set merge_cdc_options.allow_empty_snapshot=true. | Check the source. | Check the source.
          Cast column order_by, `has_header` or 'as_stream'. | Cast column order_by, `has_header` or 'as_stream'. | Cast column order_by, `has_header` or 'as_stream'.
          """)
  void adviceIsRewordedOrLeftOut(String remedy, String dlt, String plumber) {
    assertThat(Vocabulary.NATIVE.advice(remedy)).isEqualTo(remedy);
    assertThat(Vocabulary.DLT.advice(remedy)).isEqualTo(dlt);
    assertThat(Vocabulary.PLUMBER.advice(remedy)).isEqualTo(plumber);
  }

  @Test
  void aNoticeKeepsWhatHappened() {
    assertThat(Vocabulary.DLT.notice("reset_mode has no effect. Remove reset_mode."))
        .isEqualTo("reset_mode has no effect.");
  }

  /** The strings of several words in the product's sources. */
  private static List<String> messagesIn(String packages) throws IOException {
    Path modules = Path.of("").toAbsolutePath();
    while (!Files.isDirectory(modules.resolve("definitions"))) {
      modules = modules.getParent();
    }
    Pattern wanted =
        Pattern.compile(".*/src/main/java/io/sluice/(%s)/.*\\.java".formatted(packages));
    List<String> messages = new ArrayList<>();
    for (String module : List.of("base", "engine", "ingest", "definitions", "runner")) {
      try (Stream<Path> files = Files.walk(modules.resolve(module).resolve("src/main"))) {
        for (Path file : files.filter(path -> wanted.matcher(path.toString()).matches()).toList()) {
          JOINED_STRINGS
              .matcher(Files.readString(file))
              .results()
              .map(MatchResult::group)
              .map(text -> text.substring(1, text.length() - 1).replaceAll("\"\\s*\\+\\s*\"", ""))
              .filter(text -> text.split(" ", -1).length > 2)
              .forEach(messages::add);
        }
      }
    }
    return messages;
  }
}
