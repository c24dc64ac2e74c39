package io.sluice.pipeline;

import io.sluice.error.Location;

/** Something that the user should know, and that stops nothing. */
public record Notice(Location location, String text) {
  @Override
  public String toString() {
    return location + ": note: " + text;
  }
}
