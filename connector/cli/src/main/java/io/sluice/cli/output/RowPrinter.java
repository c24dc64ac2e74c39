package io.sluice.cli.output;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Prints a query's result. Spark renders the values, so they look as they do in SQL. */
public record RowPrinter(PrintWriter out, PrintWriter err) {
  private static final Pattern FORMULA = Pattern.compile("[=+\\-@\t\r\n]");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d+(\\.\\d*)?|\\.\\d+)([eE][-+]?\\d+)?");
  private static final int MOST_TABLE_ROWS = 1000;
  private static final int ROWS_BETWEEN_FLUSHES = 1000;
  private static final Map<String, String> JSON_OPTIONS =
      Map.of(
          "ignoreNullFields", "false",
          "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
          "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS");

  public enum Format {
    TABLE,
    CSV,
    JSON
  }

  public void print(Dataset<Row> result, Format format) {
    if (result.columns().length == 0) {
      return;
    }
    switch (format) {
      case TABLE -> printTable(result);
      case CSV -> {
        out.println(
            Arrays.stream(result.columns())
                .map(name -> csv(asSpreadsheetText(name)))
                .collect(Collectors.joining(",")));
        Set<Integer> numbers = numbersOf(result);
        stream(asText(result), row -> csv(row, numbers));
      }
      case JSON ->
          stream(result.select(to_json(struct("*"), JSON_OPTIONS)), row -> row.getString(0));
    }
    if (out.checkError()) {
      throw new PipelineException(
          ErrorCode.STORAGE_FAILED,
          "Standard output did not take the whole result.",
          "Check that its disk has room, or that its reader is still there.");
    }
  }

  /** Aligning needs every row in memory, hence the limit. */
  private void printTable(Dataset<Row> result) {
    List<Row> rows = asText(result).takeAsList(MOST_TABLE_ROWS + 1);
    TextTable table = new TextTable(List.of(result.columns()), numbersOf(result));
    rows.stream()
        .limit(MOST_TABLE_ROWS)
        .forEach(row -> table.add(cells(row, row::getString, "NULL")));
    table.print(out);
    out.flush();
    if (rows.size() > MOST_TABLE_ROWS) {
      err.printf("These are the first %d rows; --format csv or json gives all.%n", MOST_TABLE_ROWS);
    }
  }

  /** Holds one partition at a time, and stops when the reader has gone, as after `| head`. */
  private void stream(Dataset<Row> result, Function<Row, String> line) {
    Iterator<Row> rows = result.toLocalIterator();
    for (long count = 1; rows.hasNext(); count++) {
      out.println(line.apply(rows.next()));
      if (count % ROWS_BETWEEN_FLUSHES == 0 && out.checkError()) {
        return;
      }
    }
  }

  /** Columns are taken by position, because a result may have two of one name. */
  private static Dataset<Row> asText(Dataset<Row> result) {
    StructField[] fields = result.schema().fields();
    String[] names = new String[fields.length];
    Arrays.setAll(names, column -> "column" + column);
    Column[] texts = new Column[fields.length];
    Arrays.setAll(texts, column -> text(col(names[column]), fields[column].dataType()));
    return result.toDF(names).select(texts);
  }

  private static Column text(Column value, DataType type) {
    if (type instanceof StructType || type instanceof ArrayType || type instanceof MapType) {
      return to_json(value, JSON_OPTIONS);
    }
    return type instanceof BinaryType ? hex(value) : value.cast(DataTypes.StringType);
  }

  private static List<String> cells(Row row, IntFunction<String> render, String ifNull) {
    return IntStream.range(0, row.size())
        .mapToObj(column -> row.isNullAt(column) ? ifNull : render.apply(column))
        .toList();
  }

  /** Empty text is quoted, which tells it from NULL. */
  private static String csv(String value) {
    boolean plain =
        !value.isEmpty() && value.chars().noneMatch(each -> ",\"\r\n".indexOf(each) >= 0);
    return plain ? value : '"' + value.replace("\"", "\"\"") + '"';
  }

  private static String csv(Row row, Set<Integer> numbers) {
    IntFunction<String> cell =
        column ->
            numbers.contains(column)
                ? row.getString(column)
                : csv(asSpreadsheetText(row.getString(column)));
    return String.join(",", cells(row, cell, ""));
  }

  /** A spreadsheet would run such a cell as a formula, also in quotes. */
  private static String asSpreadsheetText(String value) {
    return FORMULA.matcher(value).lookingAt() && !NUMBER.matcher(value).matches()
        ? "'" + value
        : value;
  }

  private static Set<Integer> numbersOf(Dataset<Row> result) {
    StructField[] fields = result.schema().fields();
    return IntStream.range(0, fields.length)
        .filter(column -> fields[column].dataType() instanceof NumericType)
        .boxed()
        .collect(Collectors.toSet());
  }
}
