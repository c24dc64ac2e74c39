package io.sluice.ingest.excel;

import io.sluice.interop.Unchecked;
import io.sluice.options.Connector;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A workbook, as the library fastexcel-reader streams it. Its methods are called by name, because
 * an optional jar joins the thread's class loader, which Sluice's own classes cannot link against.
 */
final class FastExcel implements Closeable {
  record Tab(String name, boolean isVisible, Object sheet) {}

  /** The list has null for a cell that the file leaves out. */
  record SheetRow(int number, List<@Nullable SheetCell> cells) {}

  private final Map<Class<?>, Map<String, Method>> methods = new HashMap<>();
  private final Closeable workbook;

  /** Keeps the compressed bytes in memory, since a zip's index is at its end. */
  FastExcel(InputStream bytes) {
    workbook = (Closeable) Unchecked.call(() -> open(bytes));
  }

  private static Object open(InputStream bytes) throws ReflectiveOperationException {
    Class<?> type = Class.forName(Connector.EXCEL.className(), true, Connector.classLoader());
    for (Constructor<?> constructor : type.getConstructors()) {
      Class<?>[] parameters = constructor.getParameterTypes();
      if (parameters.length == 2 && parameters[0] == InputStream.class) {
        boolean withCellFormat = true;
        boolean cellInErrorIfParseError = false;
        return constructor.newInstance(
            bytes,
            parameters[1]
                .getConstructor(boolean.class, boolean.class)
                .newInstance(withCellFormat, cellInErrorIfParseError));
      }
    }
    throw new NoSuchMethodException(type.getName());
  }

  List<Tab> tabs() {
    return ((Stream<?>) get(workbook, "getSheets"))
        .map(
            sheet ->
                new Tab(
                    (String) get(sheet, "getName"),
                    get(sheet, "getVisibility").toString().equals("VISIBLE"),
                    sheet))
        .toList();
  }

  /** Closing the workbook closes it. */
  Iterator<SheetRow> rows(Tab tab) {
    return ((Stream<?>) get(tab.sheet(), "openStream")).map(this::row).iterator();
  }

  private SheetRow row(Object row) {
    List<@Nullable SheetCell> cells = new ArrayList<>();
    for (Object cell : (Iterable<?>) row) {
      cells.add(cell == null ? null : cell(cell));
    }
    return new SheetRow((Integer) get(row, "getRowNum"), cells);
  }

  private SheetCell cell(Object cell) {
    return new SheetCell(
        find(cell, "getValue"),
        (String) find(cell, "getFormula"),
        Objects.requireNonNullElse((Integer) find(cell, "getDataFormatId"), 0),
        Objects.toString(find(cell, "getDataFormatString"), ""),
        () -> (LocalDateTime) get(cell, "asDate"));
  }

  private Object get(Object target, String name) {
    return Objects.requireNonNull(find(target, name), name);
  }

  private @Nullable Object find(Object target, String name) {
    Method method =
        methods
            .computeIfAbsent(target.getClass(), type -> new HashMap<>())
            .computeIfAbsent(
                name, missing -> Unchecked.call(() -> target.getClass().getMethod(name)));
    return Unchecked.call(() -> method.invoke(target));
  }

  @Override
  public void close() throws IOException {
    workbook.close();
  }
}
