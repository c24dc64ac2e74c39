package io.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/**
 * Runs seeded cases, and fails with one example of each kind of finding. {@code -Dfuzz=N} runs N
 * times as many, and {@code -Dseed=N} others.
 */
public final class Fuzz {
  private static final long SEED = Long.getLong("seed", 20240229);
  private static final int FACTOR = Integer.getInteger("fuzz", 1);
  private static final int SECONDS_OF_A_HANG = Integer.getInteger("fuzz.hang", 60);
  private static final Pattern BLOCK =
      Pattern.compile("(?s)(?:```(?:yaml|sql|json)|\"\"\")\n(.*?)(?:```|\"\"\")");

  /** One input. The check says whether it was accepted, and throws unless it was well refused. */
  public record Case(String input, Callable<Boolean> check) {}

  private Fuzz() {}

  /** A long run also takes the lines of the manual's and the tests' examples as material. */
  public static void run(
      String name, int rounds, Collection<String> seeds, Function<Mutator, Case> cases)
      throws InterruptedException {
    List<String> fragments =
        Stream.concat(seeds.stream(), FACTOR > 1 ? blocks() : Stream.empty())
            .flatMap(String::lines)
            .filter(line -> !line.isBlank())
            .distinct()
            .toList();
    Map<String, String> findings = new TreeMap<>();
    int accepted = 0;

    for (int round = 0; round < rounds * FACTOR; round++) {
      Case each =
          cases.apply(
              new Mutator(
                  new Random(new SplittableRandom(SEED * 1_000_003 + round).nextLong()),
                  fragments,
                  FACTOR > 1 ? 20_000 : 300));
      FutureTask<Boolean> check = new FutureTask<>(each.check());
      Thread thread = new Thread(check, "fuzz");
      thread.setDaemon(true);
      thread.start();

      try {
        accepted += check.get(SECONDS_OF_A_HANG, TimeUnit.SECONDS) ? 1 : 0;
      } catch (ExecutionException failed) {
        note(findings, failed.getCause(), round, each);
      } catch (TimeoutException hang) {
        hang.setStackTrace(thread.getStackTrace());
        note(findings, hang, round, each);
        break; // It still runs, and may use the next case's files.
      }
    }
    System.out.printf(
        "%s, seed %d: %d cases, %d accepted, %d kinds of finding%n",
        name, SEED, rounds * FACTOR, accepted, findings.size());
    findings.values().forEach(System.out::println);

    assertThat(findings.keySet()).as("findings of seed %d", SEED).isEmpty();
    assertThat(accepted)
        .as("accepted cases")
        .isStrictlyBetween(rounds * FACTOR / 50, rounds * FACTOR);
  }

  /** The small text files below a folder, by their paths from it. */
  public static Map<String, String> filesOf(Path folder) {
    try (Stream<Path> all = Files.walk(folder)) {
      Map<String, String> files = new TreeMap<>();
      for (Path file : all.filter(Files::isRegularFile).toList()) {
        String name = folder.relativize(file).toString();
        if (name.matches("[^.].*\\.(yaml|yml|sql|ipynb|json|csv|txt|md|java)")
            && !name.contains("/.")) {
          files.put(name, new String(Files.readAllBytes(file), StandardCharsets.UTF_8));
        }
      }
      return files;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static Stream<String> blocks() {
    return Stream.of(
            "../docs", "definitions/src/test/java", "runner/src/test/java", "cli/src/test/java")
        .flatMap(folder -> filesOf(Path.of(folder)).values().stream())
        .flatMap(text -> BLOCK.matcher(text).results().map(block -> block.group(1)));
  }

  private static void note(Map<String, String> findings, Throwable failure, int round, Case each) {
    List<String> own =
        Stream.of(failure.getStackTrace())
            .map(Object::toString)
            .filter(frame -> frame.contains("io.sluice"))
            .limit(3)
            .toList();
    String kind = failure.getClass().getSimpleName() + " at " + own.stream().findFirst().orElse("");
    findings.putIfAbsent(
        kind,
        "Round %d: %s%n  at %s%n  with %s"
            .formatted(
                round,
                StringUtils.abbreviate(failure.toString(), 300),
                own,
                StringUtils.abbreviateMiddle(each.input(), " ... ", 400).replace("\n", "\\n")));
  }
}
