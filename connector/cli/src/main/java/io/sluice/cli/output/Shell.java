package io.sluice.cli.output;

import io.sluice.error.Credentials;
import java.util.Locale;
import java.util.regex.Pattern;

/** The words of a command that Sluice suggests, as a shell needs them. */
public final class Shell {
  private static final Pattern SECRET_NAME =
      Pattern.compile("(?i)secret|pass|pw|token|key|credential|auth|sas|jaas");

  /** Any part of a URI may be a token, and so may a login or a long word. */
  private static final Pattern SECRET_VALUE = Pattern.compile("://|@|\\p{Alnum}{24}");

  private Shell() {}

  /** As the user called the launcher, which need not be on the PATH. */
  public static String program() {
    return quoted(System.getProperty("sluice.program", "sluice"));
  }

  public static String quoted(String word) {
    return word.matches("[\\w./:=@,+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }

  /**
   * In place of a value that may be secret stands a variable of the shell, which refuses the
   * command until it is set. Pasted asterisks would run, with a wrong value.
   */
  public static String assignment(String name, String value) {
    if (!SECRET_NAME.matcher(name).find()
        && !SECRET_VALUE.matcher(value).find()
        && Credentials.hide(value).equals(value)) {
      return quoted(name + "=" + value);
    }
    String variable = name.toUpperCase(Locale.ROOT).replaceAll("\\W+", "_");
    return "%s\"${YOUR_%s:?}\"".formatted(quoted(name + "="), variable);
  }
}
