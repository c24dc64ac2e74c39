package io.sluice.pipeline;

/** The user's code that hears the event log. An update calls it from one thread. */
public interface EventHook {
  /** Takes a row of the log as JSON. */
  void hear(String event);

  /** After an update's last event. */
  void finish();
}
