package io.sluice.error;

/** Where something was declared. Lines count from 1; 0 stands for the file as a whole. */
public record Location(String file, int line) {
  public Location linesBelow(int lines) {
    return new Location(file, line + lines);
  }

  @Override
  public String toString() {
    return line == 0 ? file : file + ":" + line;
  }
}
