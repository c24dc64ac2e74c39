package io.sluice.report;

/** Outlines on a grid of 16 by 16. They are paths, because a font may lack a sign. */
final class Icons {
  private static final String RING = "M8 1.5a6.5 6.5 0 1 0 .01 0z";

  private Icons() {}

  static String of(Status status) {
    return switch (status) {
      case DONE -> "M2.5 8.5l3.8 3.8 7.2-8.3";
      case FAILED -> "M3.5 3.5l9 9m0-9l-9 9";
      case KILLED -> "M9.5 1.5l-6 7.5h4l-1 5.5 6-7.5h-4z";
      case STOPPED -> "M3.5 3.5h9v9h-9z";
      case SKIPPED -> "M3 3.5l4.5 4.5-4.5 4.5m5.5-9l4.5 4.5-4.5 4.5";
      case RUNNING -> "M4.5 2.5l9 5.5-9 5.5z";
      case QUEUED -> RING;
      case NOT_STARTED -> RING + "M3.5 12.5l9-9";
      case WAITING -> RING + "M8 4.5v3.7l2.5 1.5";
      case NOT_SELECTED -> "M3 8h10";
    };
  }

  static String of(Dataflow.Kind kind) {
    return switch (kind) {
      case SOURCE -> "M3.5 1.5h6l3 3v10h-9zM9.5 1.5v3h3";
      case NODE -> "M2 4h12v8h-12z";
      case TABLE -> "M2 2.5h12v11h-12zM2 6.5h12M6.5 6.5v7";
      case VIEW -> "M1 8q7-9.5 14 0-7 9.5-14 0zM8 6.4a1.6 1.6 0 1 0 .01 0z";
      case QUARANTINE -> "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.4v.1";
      case SINK -> "M6.5 2.5h-4v11h4M6 8h8.5M11 4.5l3.5 3.5-3.5 3.5";
    };
  }
}
