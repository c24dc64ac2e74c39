package io.sluice.cli.output;

import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.pipeline.Fixture;
import io.sluice.report.Texts;
import io.sluice.run.fixture.FixtureResult;
import io.sluice.run.fixture.FixtureStatus;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** The results of fixtures as JUnit XML: a suite for each file, and a case for each fixture. */
public record JUnitReport(XMLStreamWriter xml, String pipeline) {
  /**
   * Removes earlier results, which would pass for this run's if it ended without any. Other XML is
   * refused: it could be data, or a build's definition.
   */
  public static void clear(Path file) {
    OutputFile output = new OutputFile(file);
    output.check("--junit", "JUnit XML", "results.xml", start -> start.contains("<testsuite"));
    try {
      output.clear();
    } catch (IOException refused) {
      throw unwritable(file, refused);
    }
  }

  public static void write(Path file, String pipeline, List<FixtureResult> results) {
    try {
      StringWriter text = new StringWriter();
      new JUnitReport(XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text), pipeline)
          .document(results);
      new OutputFile(file).save(text + "\n");
    } catch (IOException | XMLStreamException refused) {
      throw unwritable(file, refused);
    }
  }

  private static PipelineException unwritable(Path file, Exception refused) {
    return Refusals.ofFile(
        "write the results to", file, refused, "Give --junit a file that you can write to.");
  }

  private void document(List<FixtureResult> results) throws XMLStreamException {
    Map<String, List<FixtureResult>> byFile = new LinkedHashMap<>();
    for (FixtureResult result : results) {
      String file = result.fixture().location().file();
      byFile.computeIfAbsent(file, first -> new ArrayList<>()).add(result);
    }
    xml.writeStartDocument("UTF-8", "1.0");
    startGroup("testsuites", pipeline, results);
    for (Map.Entry<String, List<FixtureResult>> file : byFile.entrySet()) {
      startGroup("testsuite", file.getKey(), file.getValue());
      for (FixtureResult result : file.getValue()) {
        testCase(result);
      }
      xml.writeEndElement();
    }
    xml.writeEndDocument();
    xml.close();
  }

  private void startGroup(String element, String name, List<FixtureResult> results)
      throws XMLStreamException {
    start(element);
    attribute("name", name);
    attribute("tests", results.size());
    attribute("failures", FixtureReport.count(results, FixtureStatus.FAILED));
    attribute("errors", FixtureReport.count(results, FixtureStatus.INVALID));
    time(results.stream().map(FixtureResult::duration).reduce(Duration.ZERO, Duration::plus));
  }

  private void testCase(FixtureResult result) throws XMLStreamException {
    Fixture fixture = result.fixture();
    start("testcase");
    attribute("name", fixture.name());
    attribute("classname", pipeline + "." + fixture.node());
    attribute("file", fixture.location().file());
    attribute("line", fixture.location().line());
    time(result.duration());
    if (result.status() != FixtureStatus.PASSED) {
      List<String> details = FixtureReport.details(result);
      start(result.status() == FixtureStatus.FAILED ? "failure" : "error");
      attribute("message", details.get(0));
      endWith(details);
    }
    if (!result.notices().isEmpty()) {
      start("system-out");
      endWith(result.notices());
    }
    xml.writeEndElement();
  }

  private void start(String element) throws XMLStreamException {
    xml.writeCharacters("\n");
    xml.writeStartElement(element);
  }

  private void endWith(List<String> lines) throws XMLStreamException {
    xml.writeCharacters(lines.stream().map(JUnitReport::allowed).collect(Collectors.joining("\n")));
    xml.writeEndElement();
  }

  private void time(Duration duration) throws XMLStreamException {
    attribute("time", String.format(Locale.ROOT, "%.3f", FixtureReport.seconds(duration)));
  }

  private void attribute(String name, Object value) throws XMLStreamException {
    xml.writeAttribute(name, allowed(value.toString()));
  }

  /** XML 1.0 cannot hold every character, not even escaped. */
  private static String allowed(String text) {
    return Texts.visible(text).replaceAll("[\\p{Cs}\\x{fffe}\\x{ffff}]", "?");
  }
}
