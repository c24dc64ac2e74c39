package io.sluice.cli;

/** An argument that only the pipeline shows to be wrong. The command exits as for any misuse. */
final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  UsageException(String message) {
    super(message);
  }
}
