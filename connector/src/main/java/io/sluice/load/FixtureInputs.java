package io.sluice.load;

import io.sluice.error.Suggestions;
import io.sluice.spec.FileSource;
import io.sluice.spec.Fixture;
import io.sluice.spec.Location;
import io.sluice.spec.NodeSpec;
import io.sluice.spec.PipelineSpec;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Reads a fixture's {@code given}, and holds it against all that its node reads. */
record FixtureInputs(PipelineSpec pipeline, NodeSpec node, YamlFile file, Problems problems) {
  private static final Fields.Keys INPUT =
      new Fields.Keys("an input", List.of("rows", "schema", "files"), Map.of());

  /** Takes the map of inputs of each run. */
  List<Fixture.Input> parse(List<Yaml> runs) {
    int earlier = problems.count();
    Map<String, TreeMap<Integer, Yaml.Entry>> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (int run = 0; run < runs.size(); run++) {
      for (Yaml.Entry entry : problems.entries(runs.get(run), "'given'")) {
        if (given.computeIfAbsent(entry.key(), name -> new TreeMap<>()).put(run, entry) != null) {
          problems.invalid(
              entry.location(),
              "'%s' is given twice".formatted(entry.key()),
              "Keep one: names ignore case.");
        }
      }
    }
    if (problems.count() > earlier) {
      return List.of();
    }
    List<FixtureReads.Read> reads = FixtureReads.of(pipeline, node);
    Map<String, List<FixtureReads.Read>> served = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    List<FixtureReads.Read> lacking = new ArrayList<>();
    for (FixtureReads.Read read : reads) {
      read.names().stream()
          .filter(given::containsKey)
          // A source and a table may have one name.
          .min(Comparator.comparing(name -> !name.startsWith("sources.")))
          .ifPresentOrElse(
              name -> served.computeIfAbsent(name, first -> new ArrayList<>()).add(read),
              () -> lacking.add(read));
    }
    List<Fixture.Input> inputs = new ArrayList<>();
    Set<String> meant = new HashSet<>();
    given.forEach(
        (name, entries) -> {
          List<FixtureReads.Read> own = served.get(name);
          if (own == null) {
            reportStranger(entries.firstEntry().getValue(), reads).ifPresent(meant::add);
          } else {
            inputs.add(input(entries, own));
          }
        });
    // {nodes.x} takes the rows that are given for a source of that node.
    Set<String> covered = new HashSet<>();
    inputs.forEach(
        input -> input.reads().forEach(origin -> Fixture.identity(origin).ifPresent(covered::add)));
    lacking.stream()
        .filter(read -> read.isNeeded() && !meant.contains(read.names().get(0)))
        .filter(
            read ->
                Fixture.identity(read.origin()).filter(covered::contains).isEmpty()
                    || isSource(read))
        .forEach(read -> reportMissing(read.names().get(0), runs.get(0).location()));
    return inputs;
  }

  @SuppressWarnings("ReferenceEquality") // Two sources may read the same.
  private boolean isSource(FixtureReads.Read read) {
    return node.sources().stream().anyMatch(source -> source.origin() == read.origin());
  }

  private void reportMissing(String name, Location location) {
    problems.invalid(
        location,
        "node '%s' reads '%s', which is not given".formatted(node.name(), name),
        "A fixture reads nothing real. Add its rows under given, as in '%s: [{id: 1}]', or [] for none."
            .formatted(name));
  }

  /** Gives the input that was probably meant. */
  private Optional<String> reportStranger(Yaml.Entry entry, List<FixtureReads.Read> reads) {
    List<String> names = reads.stream().map(read -> read.names().get(0)).distinct().toList();
    if (reads.stream()
        .flatMap(read -> read.names().stream())
        .anyMatch(entry.key()::equalsIgnoreCase)) {
      problems.invalid(
          entry.location(),
          "'%s' is given under another of its names too".formatted(entry.key()),
          "Keep one name.");
      return Optional.empty();
    }
    problems.invalid(
        entry.location(),
        "node '%s' does not read '%s'".formatted(node.name(), entry.key()),
        names.isEmpty()
            ? "It has no inputs, so remove it."
            : Problems.didYouMean(entry.key(), names)
                + "It reads %s.".formatted(String.join(", ", names)));
    return Suggestions.nearest(entry.key(), names);
  }

  private Fixture.Input input(TreeMap<Integer, Yaml.Entry> entries, List<FixtureReads.Read> reads) {
    Yaml.Entry first = entries.firstEntry().getValue();
    if (entries.firstKey() > 0) {
      problems.invalid(
          first.location(),
          "the first run does not give '%s'".formatted(first.key()),
          "Add it there; [] stands for no rows.");
    }
    FixtureRows reader = new FixtureRows(file, problems);
    Map<Integer, Fixture.Rows> rows = new TreeMap<>();
    Map<Integer, List<Path>> files = new TreeMap<>();
    List<Yaml.Mapping> written = new ArrayList<>();
    List<Fixture.Text> schemas = new ArrayList<>();
    entries.forEach(
        (run, entry) -> {
          Optional<Yaml> values = Optional.of(entry.value());
          if (entry.value() instanceof Yaml.Mapping map) {
            Fields keys = Fields.of(map, INPUT, problems).orElseThrow();
            keys.get("schema").flatMap(reader::schema).ifPresent(schemas::add);
            if (keys.mentions("files")) {
              files.put(run, files(keys, reads, reader));
            }
            values =
                keys.mentions("files")
                    ? Optional.empty()
                    : keys.required("rows", "List them; [] stands for none.");
          }
          values
              .flatMap(reader::read)
              .ifPresent(
                  table -> {
                    rows.put(run, table.rows());
                    written.add(blankRow(table.rows()));
                    written.addAll(table.written());
                  });
        });
    if (!rows.isEmpty() && !files.isEmpty()) {
      problems.invalid(
          first.location(),
          "'%s' has rows in one run and files in another".formatted(first.key()),
          "Keep to one of the two.");
    }
    schemas.stream()
        .skip(1)
        .filter(other -> !other.value().equals(schemas.get(0).value()))
        .forEach(
            other ->
                problems.invalid(
                    other.location(),
                    "the input has another schema in an earlier run",
                    "Give it once."));
    return new Fixture.Input(
        first.key(),
        first.location(),
        reads.stream().map(FixtureReads.Read::origin).toList(),
        reads.stream().anyMatch(FixtureReads.Read::isStream),
        schemas.stream().findFirst(),
        // A value that does not fit is reported once its column's type is settled.
        Optional.of(new InlineDataParser(new Problems()).fields(written))
            .filter(ddl -> !ddl.isEmpty()),
        rows,
        files);
  }

  /** So that a header without rows still gives columns. */
  private static Yaml.Mapping blankRow(Fixture.Rows rows) {
    Location at = rows.location();
    return new Yaml.Mapping(
        rows.columns().stream().map(name -> new Yaml.Entry(name, at, new Yaml.Null(at))).toList(),
        at);
  }

  private List<Path> files(Fields input, List<FixtureReads.Read> reads, FixtureRows reader) {
    input.forbid(
        List.of("rows", "schema"),
        "cannot stand beside 'files', which the source's own reader reads");
    if (!reads.stream().allMatch(read -> read.origin() instanceof FileSource)) {
      input.forbid(
          List.of("files"),
          "is only for a source that reads plain files; any other input takes 'rows'");
    }
    List<Yaml.Text> paths =
        input.get("files").orElse(null) instanceof Yaml.Text one
            ? List.of(one)
            : input.texts("files");
    return paths.stream()
        .flatMap(path -> reader.locate(path).stream())
        .map(YamlFile::path)
        .toList();
  }
}
