package io.sluice.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.pipeline.PipelineSpec;
import io.sluice.testing.TestBrowser;
import io.sluice.testing.TestPipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The report in headless Chromium. It leaves screenshots in target/screenshots. */
@Tag("services")
class ReportBrowserTest {
  /** The least contrast of any visible text with what lies behind it, as WCAG measures it. */
  private static final String LEAST_CONTRAST =
      """
      (() => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
        const light = (colour) => {
          pen.fillStyle = colour;
          pen.fillRect(0, 0, 1, 1);
          const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => part / 255)
            .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
          return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const behind = (element) => {
          if (element.matches(".box, .edge")) return getComputedStyle(element.querySelector("rect")).fill;
          const own = getComputedStyle(element).backgroundColor;
          return own === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : own;
        };
        return Math.min(...[...document.querySelectorAll("body :not(title)")]
          .filter((each) => each.checkVisibility() && [...each.childNodes].some((child) => child.nodeType === 3))
          .map((each) => light(getComputedStyle(each)[each.matches("text") ? "fill" : "color"]) / light(behind(each)))
          .map((ratio) => Math.max(ratio, 1 / ratio)));
      })()
      """;

  /** The boxes that touch another, or whose text leaves them. */
  private static final String CRAMPED_BOXES =
      """
      [...document.querySelectorAll(".box")].map((box) => [box, box.querySelector("rect").getBBox()])
        .filter(([box, a], index, all) =>
          [...box.querySelectorAll("text")].map((text) => text.getBBox()).some((text) => text.x + text.width > a.x + a.width)
          || all.slice(0, index).some(([, b]) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height))
        .map(([box]) => box.dataset.name)
      """;

  @TempDir static Path folder;
  private static TestBrowser browser;
  private static Path large;

  @BeforeAll
  static void startBrowser() throws IOException {
    PipelineSpec pipeline = Pages.large(new TestPipeline(folder.resolve("large")));
    List<RunRecord> runs =
        IntStream.range(0, 12)
            .mapToObj(
                age ->
                    Pages.run(pipeline, 12 - age, age == 0 ? "clean_17" : "", "No column `qyt`."))
            .toList();
    large =
        Files.writeString(
            folder.resolve("large.html"), Pages.render(pipeline, runs, Optional.empty()));
    browser = new TestBrowser(Files.createDirectory(folder.resolve("browser")));
  }

  @AfterAll
  static void stopBrowser() throws IOException {
    browser.close();
  }

  @AfterEach
  void pageLoadedNothingAndRaisedNothing() {
    assertThat(browser.requests()).singleElement().asString().startsWith("file:");
    assertThat(browser.complaints()).isEmpty();
  }

  @Test
  void twoHundredNodesAreReadableInLightAndDark() throws IOException {
    Path screenshots = Files.createDirectories(Path.of("target/screenshots"));
    browser.open(large);

    assertThat(browser.texts(".box.node")).hasSize(200);
    assertThat(browser.evaluate(CRAMPED_BOXES)).isEmpty();
    assertThat(
            browser
                .evaluate("document.querySelector('.box text').getBoundingClientRect().height")
                .asDouble())
        .isGreaterThan(11);
    browser.evaluate("document.getElementById('lineage').scrollIntoView()");
    assertThat(isInView(".box.failed")).isTrue();
    assertThat(
            browser
                .evaluate("document.querySelector('.chart').querySelectorAll('circle').length")
                .asInt())
        .isEqualTo(12);
    for (String scheme : List.of("light", "dark")) {
      browser.prefer(scheme);
      assertThat(browser.evaluate(LEAST_CONTRAST).asDouble()).as(scheme).isGreaterThan(4.5);
      browser.screenshot(screenshots.resolve("large-" + scheme + ".png"));
    }
    String dark = background();
    browser.evaluate("document.getElementById('theme').click()");
    assertThat(background()).isNotEqualTo(dark);
  }

  @Test
  void keyboardAloneWalksTheGraphAndFindsANode() throws IOException {
    browser.open(large);
    for (int stop = 0;
        stop < 20 && !browser.evaluate("document.activeElement.matches('.box')").asBoolean();
        stop++) {
      browser.press("Tab");
    }
    assertThat(browser.texts(":focus > text.title")).containsExactly("clean_17");

    browser.press("ArrowLeft", "Enter");
    assertThat(browser.texts("article h3 .name")).containsExactly("raw_17");
    assertThat(browser.texts("article"))
        .singleElement()
        .asString()
        .contains("written", "Duration", "INT", "bronze.feed_17", "the same as in run", "70 files");

    browser.press("Escape", "/", "y", "_", "3", "9", "Enter");
    assertThat(browser.texts("#nodes tbody th")).containsExactly("daily_39");
    assertThat(browser.texts("article h3 .name")).containsExactly("daily_39");
    assertThat(isInView(":focus")).isTrue();

    browser.press("Tab");
    assertThat(browser.evaluate("document.activeElement.closest('article') !== null").asBoolean())
        .isTrue();
  }

  @Test
  void panelShowsTheQueryAndItsFiles() throws IOException {
    browser.open(large);
    browser.evaluate("document.querySelector('.box.failed').focus()");
    browser.press("Enter");
    browser.evaluate("document.querySelector('article.chosen summary').click()");
    browser.evaluate("document.querySelector('article.chosen').scrollIntoView({block: 'center'})");

    assertThat(browser.texts("article h4 .changed")).containsExactly("changed since run 1a2b3c4d");
    assertThat(browser.texts("article pre span")).contains("FROM {df}", "and 69 more");
    assertThat(browser.evaluate(LEAST_CONTRAST).asDouble()).isGreaterThan(4.5);
    browser.screenshot(Files.createDirectories(Path.of("target/screenshots")).resolve("panel.png"));
  }

  @Test
  void narrowWindowScrollsOnlyInsideItsCards() throws IOException {
    browser.resize(400, 800);
    try {
      browser.open(large);
      assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
          .isLessThanOrEqualTo(400);
    } finally {
      browser.resize(1440, 900);
    }
  }

  @Test
  void usersTextStaysText() throws IOException {
    browser.open(Files.writeString(folder.resolve("markup.html"), Pages.withMarkupEverywhere()));
    browser.evaluate("document.querySelector('.box.node').focus()");
    browser.press("Enter");

    assertThat(browser.evaluate("document.images.length + ' ' + document.scripts.length").asText())
        .isEqualTo("0 1");
    assertThat(
            browser.texts(
                "h1 > :first-child, article h3 .name, #rules code, .sample td, #runs"
                    + " td:nth-child(3)"))
        .hasSize(5)
        .containsOnly(Pages.MARKUP);
    assertThat(browser.evaluate(CRAMPED_BOXES)).isEmpty();
  }

  private static boolean isInView(String selector) throws IOException {
    return browser
        .evaluate(
            """
            (() => {
              const box = document.querySelector("%s");
              const {x, y, width, height} = box.getBoundingClientRect();
              return document.elementFromPoint(x + width / 2, y + height / 2)?.closest(".box") === box;
            })()
            """
                .formatted(selector))
        .asBoolean();
  }

  private static String background() throws IOException {
    return browser.evaluate("getComputedStyle(document.body).backgroundColor").asText();
  }
}
