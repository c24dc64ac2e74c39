package io.sluice.testing;

import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Changes a valid text into one that nobody would have thought of. */
public record Mutator(Random random, List<String> fragments, int mostRepeats) {
  private static final Pattern WORD = Pattern.compile("[\\w.]+");
  private static final List<String> SIGNS =
      List.of(
          "'",
          "\"",
          "`",
          "\\",
          "(",
          ")",
          "[",
          "]",
          "{",
          "}",
          "<",
          ">",
          ",",
          ";",
          ".",
          "..",
          ":",
          ": ",
          "- ",
          "\n",
          "\r",
          "\t",
          " ",
          "#",
          "--",
          "/*",
          "*/",
          "*",
          "&a ",
          "*a",
          "<<: ",
          "---\n",
          "|",
          "||",
          "$",
          "${",
          "${{",
          "}}",
          "{{",
          "{%",
          "%{",
          "%",
          "%s",
          "=",
          "=>",
          "@",
          "?",
          "~",
          "!",
          "r'",
          "\0",
          "\\0",
          "\\u",
          "\uFEFF",
          "\u00A0",
          "\u2028",
          "\u0130",
          "\uD83D\uDE00",
          "\u0663",
          "&#0;",
          "</");
  private static final List<String> VALUES =
      List.of(
          "",
          "[]",
          "{}",
          "null",
          "[null]",
          "[[]]",
          "[{}]",
          "{a: null}",
          "{a: []}",
          "''",
          "' '",
          "\"\\0\"",
          "true",
          "0",
          "-1",
          "2147483648",
          "99999999999999999999",
          "1e999999999",
          "1e-999999999",
          "1e99999999999",
          "NaN",
          "\"\\UFFFFFFFF\"",
          "\"file:/\\0\"",
          "\"\\uD800\"",
          "['[z-a]']",
          ".",
          "``",
          "a.b.c.d.e",
          "[a, a]",
          "[a, [b]]",
          "'{df}'",
          "${vars.x}",
          "${{ [] }}");
  private static final List<String> PAIRS =
      List.of("( )", "[ ]", "{a: }", "{\"a\": }", "<a> </a>", "concat( )", "${vars. }", "ARRAY< >");

  public <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Mostly one change, so that the rest is valid and lets a parser get far. */
  public String mutate(String text) {
    String changed = change(text);
    return random.nextInt(3) == 0 && changed.length() < 20_000 ? mutate(changed) : changed;
  }

  private String change(String text) {
    int start = random.nextInt(text.length() + 1);
    int end = Math.min(text.length(), start + 1 + random.nextInt(random.nextBoolean() ? 3 : 30));
    int lineStart = text.lastIndexOf('\n', start - 1) + 1;
    int lineEnd = (text + "\n").indexOf('\n', start);
    String line = text.substring(lineStart, lineEnd);
    String indent = line.substring(0, line.length() - line.stripLeading().length());
    Matcher word = WORD.matcher(text);
    if (random.nextInt(40) == 0) {
      return grown(text, start, end);
    }
    return switch (random.nextInt(12)) {
      case 0 -> splice(text, start, end, "");
      case 1 -> splice(text, start, start, oneOf(SIGNS));
      case 2 -> splice(text, start, end, oneOf(SIGNS));
      case 3 ->
          random.nextBoolean() ? text.substring(0, start) : splice(text, lineStart, lineEnd, "");
      case 4 -> splice(text, lineStart, lineStart, line + "\n");
      case 5, 6 -> splice(text, lineStart, lineStart, indent + fragment(text).strip() + "\n");
      case 7 -> splice(text, valueStart(text, start, lineStart, lineEnd), lineEnd, oneOf(VALUES));
      case 8 -> {
        String other = fragment(text);
        yield splice(
            text,
            valueStart(text, start, lineStart, lineEnd),
            lineEnd,
            other.substring(other.indexOf(':') + 1).strip());
      }
      case 9 -> word.find(start) ? splice(text, word.start(), word.end(), oneOf(VALUES)) : text;
      default ->
          word.find(start) ? splice(text, word.start(), word.end(), wordOf(fragment(text))) : text;
    };
  }

  /** Finds recursion without a bound, and work that grows faster than its input. */
  private String grown(String text, int start, int end) {
    int times = oneOf(List.of(90, 190, 3_000, mostRepeats));
    String part = text.substring(start, end);
    String[] pair = oneOf(PAIRS).split(" ", -1);
    return splice(
        text,
        start,
        end,
        switch (random.nextInt(3)) {
          case 0 -> part.repeat(times);
          case 1 -> part + oneOf(SIGNS).repeat(times);
          default -> pair[0].repeat(times) + part + pair[1].repeat(times);
        });
  }

  private String fragment(String own) {
    return oneOf(random.nextBoolean() ? List.of(own.split("\n", -1)) : fragments);
  }

  private String wordOf(String line) {
    List<String> words = WORD.matcher(line).results().map(MatchResult::group).toList();
    return words.isEmpty() ? oneOf(SIGNS) : oneOf(words);
  }

  private static int valueStart(String text, int fallback, int lineStart, int lineEnd) {
    int colon = text.indexOf(": ", lineStart);
    return colon < 0 || colon + 2 > lineEnd ? fallback : colon + 2;
  }

  private static String splice(String text, int start, int end, String other) {
    return text.substring(0, start) + other + text.substring(end);
  }
}
