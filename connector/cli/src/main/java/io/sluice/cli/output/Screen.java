package io.sluice.cli.output;

import io.sluice.report.Texts;
import java.io.PrintWriter;
import java.util.List;
import java.util.Objects;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Lines that stay, and below them on a terminal a status that is drawn again and again. */
public final class Screen implements AutoCloseable {
  private static final long MILLISECONDS_BETWEEN_DRAWS = 200;
  private static final String ESCAPE = "\033[";

  private final PrintWriter err;
  private final int height;
  private final int width;
  private final Timer timer = new Timer("sluice-screen", true);
  private Supplier<List<String>> status = List::of;
  private int drawn;

  private Screen(PrintWriter err, int height, int width) {
    this.err = err;
    this.height = height;
    this.width = width;
  }

  /** The size is "rows columns", as stty gives it; null if standard error is no terminal. */
  public static Screen of(PrintWriter err, @Nullable String size) {
    Matcher numbers =
        Pattern.compile("(\\d{1,4}) (\\d{1,4})").matcher(Objects.requireNonNullElse(size, ""));
    if (!numbers.matches()) {
      return new Screen(err, 0, 0);
    }
    // A terminal that does not know its size says 0.
    int height = Integer.parseInt(numbers.group(1));
    int width = Integer.parseInt(numbers.group(2));
    Screen screen = new Screen(err, height < 3 ? 24 : height, width < 2 ? 80 : width);
    screen.timer.schedule(
        new TimerTask() {
          @Override
          public void run() {
            screen.draw(List.of());
          }
        },
        0,
        MILLISECONDS_BETWEEN_DRAWS);
    return screen;
  }

  boolean isLive() {
    return height > 0;
  }

  /** The supplier is called on any thread. */
  synchronized void show(Supplier<List<String>> lines) {
    status = lines;
  }

  public void line(String text) {
    draw(List.of(text));
  }

  @Override
  public void close() {
    timer.cancel();
    show(List::of);
    draw(List.of());
  }

  /** No line of the status may wrap or scroll, or the cursor could not get back to its first. */
  private synchronized void draw(List<String> lasting) {
    StringBuilder text =
        new StringBuilder(drawn == 0 ? "" : "\r" + ESCAPE + drawn + "A" + ESCAPE + "J");
    lasting.forEach(line -> text.append(Texts.visible(line)).append(System.lineSeparator()));
    List<String> lines = isLive() ? status.get().stream().limit(height - 2L).toList() : List.of();
    for (String line : lines) {
      text.append(ESCAPE + "?7l")
          .append(StringUtils.truncate(Texts.visible(line), width - 1))
          .append(ESCAPE + "?7h\n");
    }
    drawn = lines.size();
    err.print(text);
    err.flush();
  }
}
