package io.sluice.cli.output;

import io.sluice.report.Texts;

/** An argument that only the pipeline shows to be wrong. The command exits as for any misuse. */
public final class UsageException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** It stays one line, whatever the arguments that it quotes hold. */
  public UsageException(String message) {
    super(Texts.visible(message));
  }
}
