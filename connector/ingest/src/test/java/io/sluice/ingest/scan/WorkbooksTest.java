package io.sluice.ingest.scan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.testing.TestWorkbook;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cells, sheets and ranges of Excel workbooks. */
class WorkbooksTest {
  @TempDir Path directory;

  @Test
  void cellsKeepTheirTypes() throws IOException {
    TextFile file =
        sheet(
            "",
            "id|price|day|at|time|code|note",
            "1|4.2000000000000002|45352@d/m/yy|45352.5@yyyy-mm-dd hh:mm|0.75@h:mm"
                + " AM/PM|007|a_x000D_b",
            "2|=0.1+0.2=0.30000000000000004|45353@[$-409]mmm\\ d;;|45353@m/d/yy"
                + " h:mm|1.5@[h]:mm|12@0 \"days\"");
    assertThat(file.infer().simpleString())
        .isEqualTo(
            "struct<id:int,price:double,day:date,at:timestamp,time:string,code:string,note:string>");
    assertThat(file.rows())
        .containsExactly(
            "1|4.2|2024-03-01|2024-03-01T12:00:00Z|18:00:00|007|a\rb",
            "2|0.3|2024-03-02|2024-03-02T00:00:00Z|36:00:00|12|null");
    assertThat(
            TextFile.of(file.file(), "excel", "mode=permissive")
                .rows("price DECIMAL(5, 2), at DATE"))
        .containsExactly("4.20|null", "0.30|2024-03-02");
  }

  @Test
  void optionsForTextLeaveTypedCellsAlone() throws IOException {
    assertThat(
            sheet(
                    "dateformat=dd/MM/yyyy decimalseparator=,",
                    "day|n",
                    "45352@d/m/yy|1.5",
                    "02/03/2024|2,5")
                .rows())
        .containsExactly("2024-03-01|1.5", "2024-03-02|2.5");
  }

  @Test
  void titlesAndTotalsAreAsInCsv() throws IOException {
    String[] rows = {
      "|Sales of March", "", "|name|n", "|ann|1", "", "|bob", "|Total|=SUM(C4:C6)=1"
    };
    assertThatThrownBy(() -> sheet("", rows).rows())
        .hasMessageContainingAll("input.xlsx", "7", "skipFooter to 1");
    assertThat(sheet("skipfooter=1 mode=failfast", rows).rows())
        .containsExactly("ann|1", "bob|null");
    assertThat(sheet("", "|score", "ann|absent", "bob|3", "cid|4").rows()).hasSize(3);
    assertThat(sheet("header=false", "|1", "|2").rows("a INT, b INT"))
        .containsExactly("null|1", "null|2");
  }

  @Test
  void dataAddressChoosesTheSheetAndTheCells() throws IOException {
    TestWorkbook book =
        new TestWorkbook()
            .sheet("One", "a", "1")
            .sheet("Q1", "x|y|z", "x|b|c|d", "x|2|3|4", "x|5|6|7");
    assertThat(file("", book).rows()).containsExactly("1");
    assertThat(file("dataaddress=q1 skiprows=1", book).rows())
        .containsExactly("x|2|3|4", "x|5|6|7");
    assertThat(file("dataaddress=Q1!B2:C3", book).rows()).containsExactly("2|3");
    assertThat(file("dataaddress='Q1'!$C$2", book).rows()).containsExactly("3|4", "6|7");
    assertThat(file("dataaddress=A2:A2 header=false", book).rows()).containsExactly("1");
    assertThatThrownBy(() -> file("dataaddress=Two", book).rows())
        .hasMessageContainingAll("input.xlsx", "no sheet 'Two'", "'One', 'Q1'");
  }

  @Test
  void whatHasNoValueIsNotTakenForNull() throws IOException {
    assertThatThrownBy(() -> sheet("", "a|b", "1|=A2*2=").rows())
        .hasMessageContainingAll("row 2", "without their results");
    assertThat(sheet("", "a|b", "1|=IF(A2,\"\",1)=").rows()).containsExactly("1|null");
    assertThat(sheet("rescueddatacolumn=_r", "a", "#DIV/0!").rows("a INT"))
        .containsExactly("null{\"a\":\"#DIV/0!\"}");
    Path other = Files.writeString(directory.resolve("old.xls"), "a,b\n");
    assertThatThrownBy(() -> TextFile.of(other, "excel", "").rows())
        .hasMessageContainingAll("old.xls", "no .xlsx workbook");
  }

  private TextFile sheet(String options, String... rows) throws IOException {
    return file(options, new TestWorkbook().sheet("Sheet1", rows));
  }

  private TextFile file(String options, TestWorkbook book) throws IOException {
    return TextFile.of(
        Files.write(directory.resolve("input.xlsx"), book.bytes()), "excel", options);
  }
}
