package io.sluice.faults;

import java.util.function.Predicate;
import java.util.regex.Pattern;

/** What goes wrong, starting at the first call that a predicate picks. */
record Fault(Kind kind, Predicate<Call> start) {
  static final Fault NONE = new Fault(Kind.BEFORE, call -> false);

  /** Each with the system's words for it. */
  enum Kind {
    /** The one call fails, and does nothing. */
    BEFORE("Input/output error"),
    /** The one call takes effect, and its answer is lost. */
    AFTER("Connection reset"),
    /** It and all later calls fail, so nothing is cleaned up. A write gets half of its bytes in. */
    CRASH("Host is down"),
    /** It and all later writes fail after half of their bytes. */
    FULL("No space left on device"),
    /** It and all later changes are refused. */
    READ_ONLY("Read-only file system");

    private final String reason;

    Kind(String reason) {
      this.reason = reason;
    }

    String reason() {
      return reason;
    }

    /** From the first call whose name starts with a match, such as {@code WRITE orders/part}. */
    Fault at(String pattern) {
      Pattern name = Pattern.compile(pattern);
      return new Fault(this, call -> name.matcher(call.toString()).lookingAt());
    }

    boolean alsoFails(Call.Verb later) {
      return switch (this) {
        case BEFORE, AFTER -> false;
        case CRASH -> true;
        case FULL -> later == Call.Verb.WRITE;
        case READ_ONLY -> later.changesFiles();
      };
    }
  }
}
