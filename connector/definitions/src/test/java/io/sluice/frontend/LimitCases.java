package io.sluice.frontend;

import io.sluice.definition.LoadRequest;
import io.sluice.definition.fixture.FixtureLoader;
import io.sluice.error.DefinitionException;
import io.sluice.error.Limit;
import io.sluice.options.WriteContext;
import io.sluice.options.WriteParser;
import io.sluice.spec.Mode;
import io.sluice.spec.TableDirectory;
import io.sluice.testing.TestPipeline;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Input on both sides of each limit. As a program, it prints what becomes of each. */
final class LimitCases {
  static final String OPTIONS = "options";

  /** It has twelve values. */
  static final String HEAD = "name: p\nnodes: [{name: a, source: {table_name: t}}]\n";

  /** The files are made from a size. A write's options are the lines of {@link #OPTIONS}. */
  record Case(
      String name, Limit limit, int under, int over, IntFunction<Map<String, String>> files) {
    Case(String name, Limit limit, IntFunction<Map<String, String>> files) {
      this(name, limit, limit.most(), limit.most() + 1, files);
    }
  }

  private LimitCases() {}

  static List<Case> all() {
    return Stream.concat(NativeLimitCases.all().stream(), FormatLimitCases.all().stream()).toList();
  }

  public static void main(String[] arguments) {
    Path folder = Path.of(arguments[0]);
    int number = 0;
    for (Case each : all()) {
      for (int size : List.of(each.under(), each.over())) {
        TestPipeline project = new TestPipeline(folder.resolve(++number + "/p"));

        System.out.printf(
            "%s %d: %s%n", each.name(), size, outcome(project, each.files().apply(size)));
      }
    }
  }

  private static String outcome(TestPipeline project, Map<String, String> files) {
    try {
      if (files.containsKey(OPTIONS)) {
        WriteParser.parse(
                files
                    .get(OPTIONS)
                    .lines()
                    .map(line -> line.split("=", 2))
                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])),
                WriteContext.batch(Mode.APPEND),
                TableDirectory.NONE)
            .first();
      } else {
        files.forEach(project::write);
        LoadRequest request =
            project.request(
                Map.of(), Map.of(), LoadRequest.Selection.NONE, LoadRequest.SecretSources.NONE);
        FixtureLoader.load(PipelineLoader.load(request, Map.of()), request, Optional.empty());
      }
      return "accepted";
    } catch (DefinitionException refused) {
      return refused.problems().get(refused.problems().size() - 1).toString();
    } catch (RuntimeException | VirtualMachineError other) {
      return other.toString();
    }
  }

  /** Each line is formatted with its number from 0, and with the next number. */
  static String lines(int count, String line) {
    return IntStream.range(0, count)
        .mapToObj(index -> String.format(line, index, index + 1))
        .collect(Collectors.joining());
  }

  static String nested(String open, String inner, String close, int levels) {
    return open.repeat(levels) + inner + close.repeat(levels);
  }

  static String doubling(int times) {
    return "  a0: &a0 [x]\n" + lines(times, "  a%2$d: &a%2$d [*a%1$d, *a%1$d]\n");
  }
}
