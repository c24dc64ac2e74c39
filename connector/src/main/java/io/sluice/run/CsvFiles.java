package io.sluice.run;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.octet_length;
import static org.apache.spark.sql.functions.replace;

import io.sluice.bridge.Sessions;
import io.sluice.spec.FileSource;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.spark.sql.Column;

/** Sorts the files of a CSV source by their header, without a Spark job for each. */
final class CsvFiles {
  static final String BYTE_ORDER_MARK = "\uFEFF";

  private static final int MOST_HEADER_LINES = 100;

  private final SourceFiles files;
  private final FileSource source;
  private final Configuration configuration;
  private final CompressionCodecFactory codecs;

  CsvFiles(SourceFiles files) {
    this.files = files;
    this.source = files.source();
    this.configuration = Sessions.hadoopConfiguration(files.session(), source.options());
    this.codecs = new CompressionCodecFactory(configuration);
  }

  /**
   * The files, as glob patterns, under the raw text of their first record. Empty ones are left out.
   */
  Map<String, List<String>> byFirstRecord() {
    Map<String, List<String>> groups = new LinkedHashMap<>();
    for (Path file : files.paths()) {
      groups.computeIfAbsent(header(file), header -> new ArrayList<>()).add(SourceFiles.glob(file));
    }
    groups.remove("");
    return groups;
  }

  /** Whether some line has an odd number of quotes, as where a value holds a line break. */
  boolean hasOpenQuote() {
    Column line = col("value");
    Column quotes =
        octet_length(line).minus(octet_length(replace(line, lit(option("quote", "\"")))));
    return !files.text(false).where(quotes.mod(2).equalTo(1)).isEmpty();
  }

  /** The source's folder, if it is one: partition columns are found below it. */
  Optional<String> folder() {
    Path pattern = new Path(source.path());
    try {
      FileStatus[] matches = pattern.getFileSystem(configuration).globStatus(pattern);
      return matches != null && matches.length == 1 && matches[0].isDirectory()
          ? Optional.of(matches[0].getPath().toString())
          : Optional.empty();
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  /** The header's raw text. Only its first record is parsed, so too much text is harmless. */
  private String header(Path file) {
    CompressionCodec codec = codecs.getCodec(file);
    Charset charset = Charset.forName(option("encoding", option("charset", "UTF-8")));
    try (InputStream stored = file.getFileSystem(configuration).open(file);
        InputStream bytes = codec == null ? stored : codec.createInputStream(stored);
        BufferedReader lines = new BufferedReader(new InputStreamReader(bytes, charset))) {
      return firstRecord(lines);
    } catch (IOException unreadable) {
      throw new UncheckedIOException("Cannot read " + file, unreadable);
    }
  }

  private String firstRecord(BufferedReader lines) throws IOException {
    String comment = option("comment", "");
    String quote = option("quote", "\"");
    List<String> header = new ArrayList<>();
    long quotes = 0;
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      String text = line.replace(BYTE_ORDER_MARK, "");
      if (header.isEmpty()
          && (text.isBlank() || (!comment.isEmpty() && text.startsWith(comment)))) {
        continue;
      }
      header.add(line);
      quotes += line.chars().filter(character -> quote.indexOf(character) >= 0).count();
      if (quotes % 2 == 0 || header.size() == MOST_HEADER_LINES) {
        break;
      }
    }
    return String.join("\n", header);
  }

  private String option(String key, String otherwise) {
    return source.options().getOrDefault(key, otherwise);
  }
}
