package io.sluice.run;

import io.sluice.error.ErrorCode;
import io.sluice.spec.FileOptions;
import io.sluice.spec.FileSource;
import io.sluice.spec.Fixture;
import io.sluice.spec.Names;
import io.sluice.spec.SourceSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Stands in for one input of a node, with what a fixture gives in each run. */
final class GivenRows {
  /** These choose the real folder's files, or move them, or keep state outside the checkpoint. */
  private static final Pattern OF_THE_REAL_FOLDER =
      Pattern.compile(
          "cleansource|sourcearchivedir|schemalocation|basepath|pathglobfilter|modified(before|after)|includeexistingfiles|maxfileage|d?fs\\..*");

  private static final String OWN_SCHEMA =
      " For other columns or types, give the input as {schema: ..., rows: ...}.";

  private final Map<Integer, Dataset<Row>> frames = new HashMap<>();
  private final Fixture.Input input;
  private final Path folder;
  private int run;

  /** Checks the rows of every run, so that a mistake in them cannot pass for the node's. */
  GivenRows(SparkSession session, Fixture.Input input, KnownColumns known, Path folder) {
    this.input = input;
    this.folder = folder;
    if (!input.rows().isEmpty()) {
      StructType schema = schema(known);
      input
          .rows()
          .forEach(
              (number, rows) -> {
                FixtureValues.fieldsOf(rows, schema, "'%s'".formatted(input.name()), OWN_SCHEMA);
                frames.put(
                    number,
                    FixtureValues.frame(
                        session, rows.values(), schema, "Correct it." + OWN_SCHEMA));
              });
    }
  }

  /** As a file source names its columns. */
  static Dataset<Row> named(FileSource files, Dataset<Row> rows) {
    return new FileOptions(files.format(), files.options()).isOn("keepcolumnnames")
        ? rows
        : StorableNames.apply(rows, files.keptNames(), notice -> {});
  }

  /** Whether it was given for this very source. */
  @SuppressWarnings("ReferenceEquality") // Two sources may read the same, and be given other rows.
  boolean isFor(SourceSpec.Origin origin) {
    return input.reads().stream().anyMatch(own -> own == origin);
  }

  boolean readsSameAs(SourceSpec.Origin origin) {
    Optional<String> identity = Fixture.identity(origin);
    return identity.isPresent()
        && input.reads().stream().map(Fixture::identity).anyMatch(identity::equals);
  }

  /** Lets the rows of a run arrive. An input that the run leaves out stays as it is. */
  void advanceTo(int next) throws IOException {
    Dataset<Row> rows = frames.get(next);
    List<Path> files = input.files().get(next);
    if (rows == null && files == null) {
      return;
    }
    run = next;
    Files.createDirectories(place());
    if (rows != null && isOnDisk()) {
      rows.coalesce(1).write().mode("append").parquet(place().toString());
    }
    for (Path file : files == null ? List.<Path>of() : files) {
      if (Files.isDirectory(file)) {
        FileUtils.copyDirectory(file.toFile(), place().toFile(), false);
      } else {
        FileUtils.copyFileToDirectory(file.toFile(), place().toFile(), false);
      }
    }
  }

  Dataset<Row> read(SourceSpec.Origin origin, SourceContext context) {
    String path = Names.literalGlob(place().toString());
    Dataset<Row> rows = frames.get(run);
    if (rows == null) {
      FileSource real = (FileSource) origin;
      Map<String, String> options = new HashMap<>(real.options());
      options.keySet().removeIf(OF_THE_REAL_FOLDER.asMatchPredicate());
      return FileSources.read(
          new FileSource(
              path, real.format(), options, real.schema(), real.isIncremental(), real.keptNames()),
          new SourceContext(
              context.session(),
              context.isStream(),
              context.stateFolder(),
              true,
              context.notices()));
    }
    if (!isOnDisk()) {
      return context.session().createDataFrame(rows.collectAsList(), rows.schema());
    }
    Dataset<Row> stored =
        context.isStream()
            ? context.session().readStream().schema(rows.schema()).parquet(path)
            : context.session().read().schema(rows.schema()).parquet(path);
    return origin instanceof FileSource files ? named(files, stored) : stored;
  }

  /** A stream needs a source, and a node may ask files for their {@code _metadata}. */
  private boolean isOnDisk() {
    return input.isStream()
        || input.reads().stream()
            .anyMatch(read -> read instanceof FileSource || read instanceof SourceSpec.SparkFiles);
  }

  private Path place() {
    return folder.resolve(input.isStream() ? "all" : "run-" + run);
  }

  private StructType schema(KnownColumns known) {
    SourceSpec.Origin origin = input.reads().get(0);
    Optional<StructType> declared =
        input.schema().map(FixtureValues::schema).or(() -> known.of(origin));
    if (declared.isPresent()) {
      return declared.get();
    }
    StructType inferred =
        input
            .inferred()
            .map(ddl -> FixtureValues.schema(new Fixture.Text(ddl, input.location())))
            .orElse(new StructType());
    if (origin instanceof FileSource files) {
      boolean isText =
          List.of("csv", "json", "xml").contains(files.format())
              && !new FileOptions(files.format(), files.options()).isOn(FileOptions.INFER_TYPES);
      inferred =
          inferred.isEmpty()
              ? inferred
              : KnownColumns.ofFiles(files, isText ? asText(inferred) : inferred);
    }
    if (inferred.isEmpty()) {
      throw new FixtureMistake(
          input.location(),
          ErrorCode.SCHEMA_INVALID,
          "'%s' has no rows, and the pipeline does not say which columns it has"
              .formatted(input.name()),
          "Give it as {schema: 'id INT, name STRING', rows: []}.");
    }
    return inferred;
  }

  private static StructType asText(StructType schema) {
    return new StructType(
        Stream.of(schema.fieldNames())
            .map(name -> DataTypes.createStructField(name, DataTypes.StringType, true))
            .toArray(StructField[]::new));
  }
}
