package io.sluice.run;

import io.sluice.bridge.Sessions;
import io.sluice.spec.Names;
import io.sluice.spec.SourceSpec;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.spark.sql.SparkSession;

/** Sorts the files of a CSV source by their header, without a Spark job for each. */
final class CsvFiles {
  static final String BYTE_ORDER_MARK = "\uFEFF";

  private static final int MOST_HEADER_LINES = 100;

  private final SparkSession session;
  private final SourceSpec.Stored source;
  private final Configuration configuration;

  CsvFiles(SparkSession session, SourceSpec.Stored source) {
    this.session = session;
    this.source = source;
    this.configuration = Sessions.hadoopConfiguration(session, source.options());
  }

  /** The files, as glob patterns, in groups that share a header. Empty files are left out. */
  List<List<String>> byHeader() {
    // Spark's own listing, so that hidden files and its filtering options are treated as ever.
    String[] files =
        session
            .read()
            .format("binaryFile")
            .options(source.options())
            .load(source.path())
            .inputFiles();
    Arrays.sort(files);
    CompressionCodecFactory codecs = new CompressionCodecFactory(configuration);
    Map<String, List<String>> groups = new LinkedHashMap<>();
    for (String uri : files) {
      Path file = new Path(URI.create(uri));
      groups
          .computeIfAbsent(header(file, codecs), header -> new ArrayList<>())
          .add(Names.literalGlob(file.toString()));
    }
    groups.remove("");
    return List.copyOf(groups.values());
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

  /** The header's raw text. It only groups files, so too much text is harmless. */
  private String header(Path file, CompressionCodecFactory codecs) {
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
