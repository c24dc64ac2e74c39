package io.sluice.ingest.scan;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.error.PipelineException;
import io.sluice.testing.Fuzz;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Any bytes give rows or an error that names the file, and as many rows in two pieces as in one.
 */
@Tag("slow")
class FileFuzzTest {
  private static final List<Charset> ENCODINGS =
      List.of(StandardCharsets.UTF_16, StandardCharsets.UTF_16LE, StandardCharsets.ISO_8859_1);
  private static final List<String> MODES =
      List.of(
          "",
          "rescueddatacolumn=_r",
          "rescueddatacolumn=_r",
          "mode=dropmalformed",
          "mode=failfast");
  private static final StructType DECLARED =
      StructType.fromDDL(
          "id INT, price DECIMAL(8, 2), at TIMESTAMP, day DATE, ok BOOLEAN, name VARIANT, tags"
              + " ARRAY<FLOAT>, box MAP<INT, BINARY>");

  @TempDir Path directory;

  @Test
  void csv() throws InterruptedException {
    fuzz(
        "csv",
        150,
        List.of(
            "",
            "header=false",
            "multiline=true",
            "multiline=false",
            "sep=; decimalseparator=, thousandsseparator=.",
            "comment=# skiprows=1",
            "escape=\\ maxcolumns=6",
            "unescapedquotehandling=RAISE_ERROR",
            "ignoreleadingwhitespace=true maxcharspercolumn=20",
            "dateformat=dd/MM/yyyy linesep=|"),
        examples(
            ".csv",
            "id,name,price,at,ok\n"
                + "1,\"a, \"\"b\"\"\n"
                + "c\",1.50,2024-03-01T10:00:00Z,true\n"
                + "2,\"x\\\"y\",1e3,2024-03-01,\n",
            "sep=;\r\n"
                + "Sales in März\r\n\r\n"
                + "id;price;day;day\r\n"
                + "1;1.234,5;01/03/2024;\r\n"
                + "2;-7;2024/3/1;x\r\n"
                + "Total;1;;\r\n"));
  }

  @Test
  void json() throws InterruptedException {
    fuzz(
        "json",
        150,
        List.of(
            "",
            "multiline=true",
            "multiline=false",
            "infertimestamp=true",
            "allowcomments=true",
            "infercolumntypes=false",
            "primitivesasstring=true"),
        examples(
            ".json",
            "[{\"id\": 1, \"price\": 1.5e3, \"at\": \"2024-03-01T10:00:00\",\n"
                + " \"tags\": [1, null, NaN], \"box\": {\"1\": \"YQ==\"}},\n"
                + " {\"id\": 12345678901234567890, \"name\": {\"a\": [{\"b\": \"\\u00e9\"}]},"
                + " \"at\": 17}]\n"));
  }

  @Test
  void xml() throws InterruptedException {
    fuzz(
        "xml",
        150,
        List.of(
            "rowtag=row",
            "rowtag=row multiline=false",
            "rowtag=row ignorenamespace=true excludeattribute=true",
            "rowtag=row nullvalue=1"),
        List.of(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                + "<all xmlns:n=\"n\">\n"
                + "<row id=\"1\"><n:name>a &amp; b</n:name><tags>1</tags><tags>2.5</tags></row>\n"
                + "<row><box w=\"1\">x<b/></box><day><![CDATA[2024-03-01]]></day><!-- c --></row>\n"
                + "</all>\n",
            "<!DOCTYPE all [<!ENTITY e \"x\">]>\n<all><row><id>1</id><name>é</name></row></all>\n",
            "<row><id>1</id></row>\n<row><price>2.50</price></row>\n"));
  }

  @Test
  void text() throws InterruptedException {
    fuzz(
        "text",
        50,
        List.of("", "wholetext=true", "linesep=;", "encoding=UTF-8"),
        examples(".txt", "a;é\r\nb\rc\n\nd"));
  }

  private static List<String> examples(String ending, String... more) {
    return Stream.concat(
            Stream.of(more),
            Fuzz.filesOf(Path.of("../examples")).entrySet().stream()
                .filter(
                    file -> file.getKey().endsWith(ending) && !file.getKey().startsWith("target/"))
                .map(Map.Entry::getValue))
        .toList();
  }

  private void fuzz(String format, int rounds, List<String> settings, List<String> seeds)
      throws InterruptedException {
    Path file = directory.resolve("input." + format);
    Fuzz.run(
        format,
        rounds,
        seeds,
        mutator -> {
          Random random = mutator.random();
          String text = mutator.mutate(random.nextBoolean() ? seeds.get(0) : mutator.oneOf(seeds));
          byte[] bytes =
              text.getBytes(
                  random.nextInt(4) > 0 ? StandardCharsets.UTF_8 : mutator.oneOf(ENCODINGS));
          if (bytes.length > 0 && random.nextInt(5) == 0) {
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
          }
          String options =
              mutator.oneOf(settings) + " " + (format.equals("text") ? "" : mutator.oneOf(MODES));
          boolean isDeclared = !format.equals("text") && random.nextInt(3) == 0;
          int cut = 1 + random.nextInt(Math.max(1, bytes.length - 1));
          return new Fuzz.Case(
              "%s, cut at %d: %s"
                  .formatted(options, cut, new String(bytes, StandardCharsets.ISO_8859_1)),
              () -> {
                Files.write(file, bytes);
                return isAccepted(
                    TextFile.of(file, format, options), isDeclared, cut, bytes.length);
              });
        });
  }

  private static boolean isAccepted(TextFile input, boolean isDeclared, int cut, int size)
      throws IOException {
    try {
      StructType schema = isDeclared ? declaredFor(input.options().format()) : input.infer();
      int rows = input.read(schema, 0, size).size();
      if (cut < size) {
        assertThat(input.read(schema, 0, cut).size() + input.read(schema, cut, size).size())
            .as("rows of two pieces")
            .isEqualTo(rows);
      }
      return true;
    } catch (PipelineException refusal) {
      assertThat(refusal.problem()).contains(input.file().getFileName().toString());
      return false;
    }
  }

  /** A CSV source refuses nested types before it reads. */
  private static StructType declaredFor(String format) {
    return format.equals("csv") ? new StructType(Arrays.copyOf(DECLARED.fields(), 5)) : DECLARED;
  }
}
