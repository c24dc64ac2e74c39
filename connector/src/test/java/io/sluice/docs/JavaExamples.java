package io.sluice.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.docs.Page.Block;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/**
 * The manual's Java, compiled into the package {@code com.acme}. A block holds classes, statements
 * that may use the fields of {@link Given}, or the {@code .option} calls of a write.
 */
final class JavaExamples implements AutoCloseable {
  private static final String IMPORTS =
      Stream.of(
              "io.sluice.*",
              "io.sluice.api.*",
              "io.sluice.error.*",
              "io.sluice.run.*",
              "java.nio.file.Path",
              "java.time.*",
              "java.util.*",
              "org.apache.spark.sql.*",
              "org.apache.spark.sql.streaming.*")
          .collect(Collectors.joining("; import ", "package com.acme; import ", ";"));
  private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;$");
  private static final Pattern CLASS = Pattern.compile("(?ms)^public (?:final )?class (\\w+).*?^}");
  private static final Pattern RUN = Pattern.compile("(?m)^RunResult (\\w+) =");

  private final Path folder;
  private final URLClassLoader loader;

  JavaExamples(Path folder) throws IOException {
    this.folder = folder;
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "-proc:none",
                "-d",
                folder.toString(),
                "-cp",
                System.getProperty("java.class.path")));
    for (Block block : Page.blocksIn("java")) {
      for (Map.Entry<String, String> source : sourcesOf(block, lakeOf(block)).entrySet()) {
        Path file = folder.resolve(source.getKey() + ".java");
        arguments.add(Files.writeString(file, source.getValue()).toString());
      }
    }
    ByteArrayOutputStream errors = new ByteArrayOutputStream();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, arguments.toArray(String[]::new)))
        .withFailMessage(
            () ->
                "Each class is named after its page and line. Given.java has the variables that a"
                    + " block may use.\n"
                    + errors.toString(StandardCharsets.UTF_8))
        .isZero();
    loader = new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
  }

  /** Has the classes that the pages declare. */
  ClassLoader loader() {
    return loader;
  }

  /** The folder into which the block's absolute paths are moved. */
  Path lakeOf(Block block) {
    return folder.resolve("lakes").resolve(nameOf(block));
  }

  Given instanceOf(Block block) throws ReflectiveOperationException {
    return loader
        .loadClass("com.acme." + nameOf(block))
        .asSubclass(Given.class)
        .getConstructor()
        .newInstance();
  }

  @Override
  public void close() throws IOException {
    loader.close();
  }

  private static Map<String, String> sourcesOf(Block block, Path lake) {
    String head =
        IMPORT
            .matcher(block.text())
            .results()
            .map(MatchResult::group)
            .collect(Collectors.joining("", IMPORTS, ""));
    Map<String, String> sources = new HashMap<>();
    CLASS
        .matcher(block.text())
        .results()
        .forEach(found -> sources.put(found.group(1), head + found.group()));
    String statements = CLASS.matcher(IMPORT.matcher(block.text()).replaceAll("")).replaceAll("");
    if (statements.startsWith(".option(")) {
      statements =
          "flights.write().format(\"pipeline\")%s.save(\"/lake/t\");".formatted(statements);
    }
    statements = statements.replaceAll("\"/(?=[a-z])", Matcher.quoteReplacement("\"" + lake + "/"));
    statements = statements.replace("\"examples/", "\"" + Page.REPOSITORY + "/examples/");
    statements +=
        RUN.matcher(statements)
            .results()
            .map(run -> "check(%s);".formatted(run.group(1)))
            .collect(Collectors.joining());
    sources.put(
        nameOf(block),
        "%s public class %s extends %s { @Override protected void run() throws Exception { %s }}"
            .formatted(head, nameOf(block), Given.class.getName(), statements));
    return sources;
  }

  private static String nameOf(Block block) {
    return block.toString().replaceAll("\\W", "_");
  }
}
