package io.sluice.spec;

import io.sluice.error.Refusable;
import io.sluice.error.Refusals;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * One Delta table or folder of files that a sink writes, and how its files and definition should
 * look.
 *
 * @param fileOptions options of the format's writer
 * @param storageOptions Hadoop file system settings, which may hold credentials
 */
public record TargetSpec(
    String path,
    Format format,
    Layout layout,
    Optional<String> schemaDefinition,
    StoreAssignment assignment,
    Optional<Boolean> mergeSchema,
    Optional<String> comment,
    Map<String, String> properties,
    Map<String, String> columnComments,
    Map<String, String> fileOptions,
    Map<String, String> storageOptions,
    Optional<Boolean> optimizeWrite)
    implements Refusable {

  /** How a value is cast to the type that {@code schema_definition} declares for its column. */
  public enum StoreAssignment {
    /** A value that would change fails the write. */
    EXACT,
    /**
     * Spark's ANSI store assignment: a number or a time may lose precision, and an overflow fails.
     * The casts that Spark would refuse, such as those from text, stay exact.
     */
    ANSI;

    public static final Option<StoreAssignment> OPTION =
        Option.ofEnum("store_assignment", StoreAssignment.class)
            .withDefault(EXACT)
            .describedAs(
                "`exact` fails the write if that cast would change a value."
                    + " [`ansi`](writing.md#schema) rounds, and is what SQL's `INSERT` uses.")
            .with(OptionTrait.OWN_WRITER, OptionTrait.FIXTURE_TARGET);
  }

  /** A target of which only the place matters, as when it is read. */
  public static TargetSpec at(String path, Format format, Map<String, String> storageOptions) {
    return new TargetSpec(
        path,
        format,
        Layout.NONE,
        Optional.empty(),
        StoreAssignment.EXACT,
        Optional.empty(),
        Optional.empty(),
        Map.of(),
        Map.of(),
        Map.of(),
        storageOptions,
        Optional.empty());
  }

  /** A folder in which this target's rows wait, with the same credentials and encryption. */
  public TargetSpec stagingAt(String folder) {
    return at(folder, Format.PARQUET, storageOptions)
        .withFileOptions(ParquetEncryption.in(fileOptions));
  }

  /** For the quarantine of a target: rejects are no less secret than the other rows. */
  public TargetSpec encryptedLike(TargetSpec target) {
    boolean isParquet = format == Format.DELTA || format == Format.PARQUET;
    if (!isParquet || !ParquetEncryption.in(fileOptions).isEmpty()) {
      return this;
    }
    return withFurtherFileOptions(
        ParquetEncryption.forAllColumns(ParquetEncryption.in(target.fileOptions), key -> null));
  }

  public TargetSpec withFurtherFileOptions(Map<String, String> further) {
    Map<String, String> options = new HashMap<>(fileOptions);
    options.putAll(further);
    return withFileOptions(options);
  }

  public TargetSpec withFileOptions(Map<String, String> options) {
    return new TargetSpec(
        path,
        format,
        layout,
        schemaDefinition,
        assignment,
        mergeSchema,
        comment,
        properties,
        columnComments,
        Map.copyOf(options),
        storageOptions,
        optimizeWrite);
  }

  /** What a reader needs to open the files. */
  public Map<String, String> readOptions() {
    Map<String, String> options = new HashMap<>(storageOptions);
    options.putAll(ParquetEncryption.in(fileOptions));
    return options;
  }

  public boolean addsColumns() {
    return mergeSchema.or(SinkOptions.MERGE_SCHEMA::defaultValue).orElseThrow();
  }

  @Override
  public Refusals refusals() {
    return new Refusals(path);
  }

  @Override
  public String toString() {
    return refusals().target();
  }
}
