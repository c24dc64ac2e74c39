package io.sluice.report;

import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Writes markup. Tags and attribute names are constants; every value and text is escaped. */
final class Html {
  private final StringBuilder markup = new StringBuilder();
  private int lastTagEnd;
  private final Deque<String> open = new ArrayDeque<>();

  /** Takes the attributes as names and values in turn. */
  Html open(String tag, Object... attributes) {
    start(tag, attributes).append('>');
    open.push(tag);
    return this;
  }

  /** Gives the element that was begun last one more attribute, unless its value is empty. */
  Html with(Object name, Object value) {
    String text = value instanceof Double number ? rounded(number) : value.toString();
    if (!text.isEmpty()) {
      String attribute = " " + name + "=\"" + escaped(text) + '"';
      markup.insert(lastTagEnd, attribute);
      lastTagEnd += attribute.length();
    }
    return this;
  }

  Html close() {
    markup.append("</").append(open.pop()).append('>');
    return this;
  }

  Html element(String tag, String text, Object... attributes) {
    return open(tag, attributes).text(text).close();
  }

  /** A void element of HTML, or an empty one of SVG. */
  Html empty(String tag, Object... attributes) {
    start(tag, attributes).append("/>");
    return this;
  }

  Html text(String text) {
    markup.append(escaped(text));
    return this;
  }

  /** Only for Sluice's own style sheet and script. */
  Html resource(String tag, String content) {
    open(tag).markup.append(content);
    return close();
  }

  /** Opens a titled part of the page. */
  Html section(String id, String title, String explanation) {
    return open("section", "id", id, "aria-labelledby", id + "-title")
        .element("h2", title, "id", id + "-title")
        .element("p", explanation, "class", "muted");
  }

  /** Opens a scrolling table, up to its body. A heading that starts with '#' is that of numbers. */
  Html table(String label, String... headings) {
    openHeadings(label);
    for (String heading : headings) {
      boolean isNumber = heading.startsWith("#");
      element("th", heading.substring(isNumber ? 1 : 0))
          .with("scope", "col")
          .with("class", isNumber ? "number" : "");
    }
    return close().close().open("tbody");
  }

  /** Opens a scrolling table, up to the row of its headings. */
  Html openHeadings(String label) {
    open("div", "class", "card scroll", "tabindex", 0, "role", "group", "aria-label", label);
    return open("table").open("thead").open("tr");
  }

  Html closeTable() {
    return close().close().close();
  }

  Html numbers(List<String> cells) {
    cells.forEach(
        cell -> element("td", cell, "class", cell.matches("[0-]") ? "number muted" : "number"));
    return this;
  }

  /** Its sign and its word, so that colour is never all that tells it. */
  Html status(Status status) {
    open("span", "class", "status " + status.key());
    return icon(Icons.of(status)).text(status.label()).close();
  }

  Html icon(String path) {
    return open("svg", "class", "icon", "viewBox", "0 0 16 16", "aria-hidden", true)
        .empty("path", "d", path)
        .close();
  }

  @Override
  public String toString() {
    return markup.toString();
  }

  private StringBuilder start(String tag, Object... attributes) {
    lastTagEnd = markup.append('<').append(tag).length();
    for (int index = 0; index < attributes.length; index += 2) {
      with(attributes[index], attributes[index + 1]);
    }
    return markup;
  }

  /** Exact enough for a pixel, or a share of the page's width. */
  static String rounded(double number) {
    return BigDecimal.valueOf(Math.round(number * 100), 2).stripTrailingZeros().toPlainString();
  }

  private static String escaped(String text) {
    return Texts.visible(text)
        .replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;");
  }
}
