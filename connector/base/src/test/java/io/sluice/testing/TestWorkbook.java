package io.sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes a small .xlsx workbook. */
public final class TestWorkbook {
  private static final String TYPES =
      "application/vnd.openxmlformats-officedocument.spreadsheetml.";

  private final Map<String, String> sheets = new LinkedHashMap<>();
  private final List<String> formats = new ArrayList<>(List.of("General"));

  /**
   * A row is its cells with a bar between them. A cell is text, a number, a number and its format
   * as in {@code 45352@d/m/yy}, or a formula and its saved result as in {@code =A1+1=3}.
   */
  public TestWorkbook sheet(String name, String... rows) {
    StringBuilder xml = new StringBuilder("<worksheet><sheetData>");
    for (int row = 1; row <= rows.length; row++) {
      xml.append("<row r='%d'>".formatted(row));
      String[] cells = rows[row - 1].split("\\|", -1);
      for (int column = 0; column < cells.length; column++) {
        if (!cells[column].isEmpty()) {
          xml.append("<c r='%c%d'%s</c>".formatted('A' + column, row, content(cells[column])));
        }
      }
      xml.append("</row>");
    }
    sheets.put(name, xml + "</sheetData></worksheet>");
    return this;
  }

  private String content(String cell) {
    String[] parts = cell.split(cell.startsWith("=") ? "=" : "@", -1);
    if (cell.startsWith("=")) {
      return "><f>%s</f><v>%s</v>".formatted(parts[1], parts[2]);
    }
    if (!parts[0].matches("-?(0|[1-9]\\d*)(\\.\\d+)?")) {
      return " t='inlineStr'><is><t>%s</t></is>".formatted(cell);
    }
    formats.add(parts.length > 1 ? parts[1] : "General");
    return " s='%d'><v>%s</v>".formatted(formats.size() - 1, parts[0]);
  }

  public byte[] bytes() throws IOException {
    Map<String, String> parts = new LinkedHashMap<>();
    StringBuilder tabs = new StringBuilder();
    StringBuilder links = new StringBuilder();
    sheets.forEach(
        (name, xml) -> {
          int id = parts.size() + 1;
          parts.put("xl/sheet%d.xml".formatted(id), xml);
          tabs.append("<sheet name='%s' sheetId='%d' r:id='r%2$d'/>".formatted(name, id));
          links.append("<Relationship Id='r%d' Target='sheet%1$d.xml'/>".formatted(id));
        });
    StringBuilder codes = new StringBuilder();
    StringBuilder styles = new StringBuilder();
    for (int index = 0; index < formats.size(); index++) {
      codes.append(
          "<numFmt numFmtId='%d' formatCode='%s'/>".formatted(164 + index, formats.get(index)));
      styles.append("<xf numFmtId='%d'/>".formatted(164 + index));
    }
    parts.put(
        "xl/styles.xml",
        "<styleSheet><numFmts>%s</numFmts><cellXfs>%s</cellXfs></styleSheet>"
            .formatted(codes, styles));
    parts.put("xl/_rels/workbook.xml.rels", "<Relationships>" + links + "</Relationships>");
    parts.put(
        "xl/workbook.xml",
        "<workbook xmlns:r='http://schemas.openxmlformats.org/officeDocument/2006/relationships'><sheets>%s</sheets></workbook>"
            .formatted(tabs));
    parts.put(
        "[Content_Types].xml",
        "<Types><Override PartName='/xl/styles.xml' ContentType='%sstyles+xml'/></Types>"
            .formatted(TYPES));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> part : parts.entrySet()) {
        zip.putNextEntry(new ZipEntry(part.getKey()));
        zip.write(part.getValue().getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }
}
