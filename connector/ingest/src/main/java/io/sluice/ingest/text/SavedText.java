package io.sluice.ingest.text;

import io.sluice.error.PipelineException;
import io.sluice.spec.FileOptions;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.ReaderInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.io.HadoopCodecStreams;

/** A text file, in whichever encoding it was saved. */
public final class SavedText {
  private static final int HEAD_BYTES = 1 << 16;
  private static final Charset WINDOWS = Charset.forName("windows-1252");
  private static final List<ByteOrderMark> MARKS =
      List.of(
          ByteOrderMark.UTF_32LE,
          ByteOrderMark.UTF_32BE,
          ByteOrderMark.UTF_8,
          ByteOrderMark.UTF_16LE,
          ByteOrderMark.UTF_16BE);
  private static final Map<String, String> SIGNATURES =
      Map.of(
          "PK\3\4",
          "an Excel workbook or a zip archive",
          "\320\317\21\340",
          "an Excel workbook",
          "\37\213",
          "compressed with gzip, but its name does not end in .gz",
          "PAR1\25",
          "a Parquet file");

  /** Western words have no such runs; Cyrillic, Greek and Asian ones consist of them. */
  private static final Pattern OTHER_SCRIPT = Pattern.compile("[^\\x00-\\x7F\\u00A0]{4}|\\uFFFD");

  private static final Pattern XML_ENCODING =
      Pattern.compile("\\s*<\\?xml\\s[^>]*encoding\\s*=\\s*['\"]([A-Za-z][\\w.-]*)");

  private final Path file;
  private final Configuration configuration;
  private final FileOptions options;
  private final Set<String> notes;
  private final byte[] head;
  private final Charset charset;
  private final boolean mayBeWindows;
  private final boolean isTranscoded;

  /** Adds what it detects to the notes. */
  public SavedText(Path file, Configuration configuration, FileOptions options, Set<String> notes)
      throws IOException {
    this.file = file;
    this.configuration = configuration;
    this.options = options;
    this.notes = notes;
    try (InputStream bytes = HadoopCodecStreams.createInputStream(configuration, file)) {
      head = bytes.readNBytes(HEAD_BYTES);
    }
    String raw = new String(head, StandardCharsets.ISO_8859_1);
    SIGNATURES.forEach(
        (signature, kind) -> {
          if (raw.startsWith(signature)) {
            throw unreadable(
                "it is " + kind,
                "Save it as %s, or leave it out with pathGlobFilter.".formatted(options.format()));
          }
        });
    Optional<Charset> known =
        options.get("encoding").map(Charset::forName).or(this::marked).or(() -> declared(raw));
    charset = known.orElse(StandardCharsets.UTF_8);
    // A file with any character in UTF-8 is damaged where it has others, not in another encoding.
    mayBeWindows =
        known.isEmpty()
            && (!isUtf8(head) || raw.chars().allMatch(each -> each < 0x80))
            && !hasUtf8Letter();
    isTranscoded =
        !charset.equals(StandardCharsets.UTF_8)
            && !(charset.canEncode()
                && charset.newEncoder().maxBytesPerChar() == 1
                && "\n".getBytes(charset)[0] == '\n');
  }

  private Optional<Charset> marked() {
    Optional<Charset> found =
        MARKS.stream()
            .filter(
                mark ->
                    head.length >= mark.length()
                        && Arrays.equals(mark.getBytes(), Arrays.copyOf(head, mark.length())))
            .findFirst()
            .map(mark -> Charset.forName(mark.getCharsetName()));
    if (found.isEmpty()
        && head.length >= 4
        && (head[0] == 0) != (head[1] == 0)
        && (head[0] == 0 ? head[2] : head[3]) == 0) {
      found = Optional.of(head[0] == 0 ? StandardCharsets.UTF_16BE : StandardCharsets.UTF_16LE);
    }
    found.ifPresent(
        each ->
            notes.add(
                each.equals(StandardCharsets.UTF_8)
                    ? "a byte order mark"
                    : "the encoding " + each));
    return found;
  }

  /** A declaration that reads as ASCII is not in UTF-16, whatever it says. */
  private Optional<Charset> declared(String raw) {
    Matcher declaration = XML_ENCODING.matcher(raw);
    if (!options.format().equals("xml")
        || !declaration.lookingAt()
        || declaration.group(1).matches("(?i)utf-?(16|32).*")) {
      return Optional.empty();
    }
    if (!Charset.isSupported(declaration.group(1))) {
      throw wrongEncoding(file);
    }
    return Optional.of(Charset.forName(declaration.group(1)));
  }

  private boolean hasUtf8Letter() {
    String lenient = new String(head, StandardCharsets.UTF_8);
    long broken = lenient.chars().filter(each -> each == 0xFFFD).count();
    return lenient.chars().filter(each -> each >= 0x80).count() > 2 * broken;
  }

  private static boolean isUtf8(byte[] bytes) {
    return !StandardCharsets.UTF_8
        .newDecoder()
        .decode(
            ByteBuffer.wrap(bytes), CharBuffer.allocate(bytes.length), bytes.length < HEAD_BYTES)
        .isError();
  }

  /** The file's start, good enough to tell its structure. */
  public String head() {
    return new String(head, charset).replace("\uFEFF", "");
  }

  /** If not, the file's first piece reads all of it. */
  public boolean isSplittable() {
    return !isTranscoded && !isCompressed(configuration, file) && !options.isOn("multiline");
  }

  static boolean isCompressed(Configuration configuration, Path file) {
    return HadoopCodecStreams.getDecompressionCodec(configuration, file).isDefined();
  }

  /** The number is that of the line before the offset, or negative if nobody knows it. */
  public TextLines lines(long offset, long number) throws IOException {
    InputStream bytes = bytes();
    if (isTranscoded) {
      bytes =
          ReaderInputStream.builder()
              .setReader(new InputStreamReader(bytes, charset.newDecoder()))
              .setCharset(StandardCharsets.UTF_8)
              .get();
    }
    if (bytes instanceof FSDataInputStream stored) {
      stored.seek(offset);
    } else {
      bytes.skipNBytes(offset);
    }
    return new TextLines(
        this, bytes, offset, number, options.get("linesep").filter(end -> end.length() == 1));
  }

  /** The lines that start at the offset or later. */
  public TextLines linesFrom(long offset) throws IOException {
    if (offset == 0) {
      return lines(0, 0);
    }
    TextLines lines = lines(offset - 1, -1);
    lines.skipLine();
    return lines;
  }

  /** All of the text, for a reader that does not go by lines. */
  public Reader reader() throws IOException {
    Charset whole = charset;
    if (mayBeWindows && !isUtf8(head)) {
      fromWindows(head, 0, head.length);
      whole = WINDOWS;
    }
    Reader text = new BufferedReader(new InputStreamReader(bytes(), whole.newDecoder()));
    text.mark(1);
    if (text.read() != '\uFEFF') {
      text.reset();
    }
    return text;
  }

  private InputStream bytes() throws IOException {
    return head.length < HEAD_BYTES
        ? new ByteArrayInputStream(head)
        : HadoopCodecStreams.createInputStream(configuration, file);
  }

  /** One line that is not plain ASCII. The first such line may come long after the file's head. */
  String decode(byte[] bytes, int offset, int length) throws CharacterCodingException {
    Charset used = isTranscoded ? StandardCharsets.UTF_8 : charset;
    String text = new String(bytes, offset, length, used);
    if (text.indexOf('\uFFFD') >= 0
        && !Arrays.equals(
            text.getBytes(used), Arrays.copyOfRange(bytes, offset, offset + length))) {
      if (!mayBeWindows) {
        throw new CharacterCodingException();
      }
      return fromWindows(bytes, offset, length);
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  private String fromWindows(byte[] bytes, int offset, int length) throws CharacterCodingException {
    String text = new String(bytes, offset, length, WINDOWS);
    if (OTHER_SCRIPT.matcher(text).find()) {
      throw new CharacterCodingException();
    }
    notes.add("the encoding Windows-1252");
    return text;
  }

  public static PipelineException wrongEncoding(Path file) {
    return FilePiece.unreadable(
        file,
        "it has bytes that are no text in its encoding, or the encoding is not one that can be"
            + " detected",
        "Name it in reader_kwargs, as in {encoding: windows-1251}, or save the file as UTF-8.");
  }

  public PipelineException unreadable(String problem, String remedy) {
    return FilePiece.unreadable(file, problem, remedy);
  }
}
