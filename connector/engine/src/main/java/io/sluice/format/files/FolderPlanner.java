package io.sluice.format.files;

import io.sluice.catalyst.Columns;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.TableDefinition;
import io.sluice.schema.DeclaredSchema;
import io.sluice.schema.LayoutPlanner;
import io.sluice.schema.Redefinition;
import io.sluice.schema.SchemaMerger;
import io.sluice.spec.Format;
import io.sluice.spec.Layout;
import io.sluice.spec.TargetSpec;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/** Works out what a folder of files holds after a write, and refuses what readers would misread. */
record FolderPlanner(SparkSession session, TargetSpec spec) {
  /** With no current definition, the input's replaces whatever was there. */
  FolderDefinition plan(Optional<FolderDefinition> current, StructType input) {
    Refusals refusals = spec.refusals();
    DeclaredSchema declared = DeclaredSchema.of(session, spec);
    Optional<TableDefinition> before = current.map(FolderDefinition::asTable);
    StructType base =
        before.map(TableDefinition::schema).or(declared::schema).orElse(new StructType());
    StructType schema =
        new SchemaMerger(refusals, spec.addsColumns() || base.isEmpty(), declared::has)
            .merge(base, input);
    if (current.isPresent() && spec.format() == Format.CSV && schema.size() > base.size()) {
      throw refusals.of(
          ErrorCode.SCHEMA_MISMATCH,
          "column %s is not in its CSV files, which Spark reads by position"
              .formatted(schema.fieldNames()[base.size()]),
          "Drop the column from the input, or overwrite the folder.");
    }
    Layout layout =
        new LayoutPlanner(refusals, schema)
            .plan(spec.layout(), before.map(TableDefinition::layout), Redefinition.Policy.EVOLVE);
    FolderDefinition planned = FolderDefinition.of(spec, schema, layout);
    if (current.isPresent() && !current.get().dialect().equals(planned.dialect())) {
      throw refusals.of(
          ErrorCode.OPTION_CONFLICT,
          "its files were written with %s, but the write has %s"
              .formatted(difference(current.get(), planned), difference(planned, current.get())),
          "Use the same options, or overwrite the folder.");
    }
    checkPartitions(schema, layout);
    return planned;
  }

  /**
   * What files from another writer hold, by Spark's reader. Where they keep no types, the input's
   * are taken.
   *
   * @param anyFile shows how they are partitioned
   */
  FolderDefinition adopt(String anyFile, StructType input) {
    List<String> partitionBy = FolderContents.partitionColumns(anyFile);
    boolean isNameless =
        spec.format() == Format.TEXT || "false".equals(spec.fileOptions().get("header"));
    StructType found =
        isNameless ? SchemaMerger.asNewSchema(input) : FolderReader.infer(session, spec);
    StructType schema =
        Columns.map(
            found,
            field -> {
              Optional<StructField> own = Columns.find(input, field.name());
              boolean isUntyped = spec.format().isText() || partitionBy.contains(field.name());
              return own.isPresent() && isUntyped
                  ? Columns.withType(field, own.get().dataType().asNullable())
                  : field;
            });
    Layout layout =
        new LayoutPlanner(spec.refusals(), schema)
            .plan(new Layout(partitionBy, List.of()), Optional.empty(), Redefinition.Policy.EVOLVE);
    return FolderDefinition.of(spec, schema, layout);
  }

  /** Whether files of one definition read rightly under another. */
  static boolean fits(FolderDefinition files, FolderDefinition folder) {
    StructType columns = folder.columns();
    Predicate<StructField> isKept =
        own ->
            Columns.find(columns, own.name())
                .filter(found -> Columns.sameShape(own, found))
                .isPresent();
    return files.partitionBy().equals(folder.partitionBy())
        && (files.source().equals(Format.CSV.source())
            ? Columns.sameShape(files.columns(), columns)
            : Arrays.stream(files.columns().fields()).allMatch(isKept));
  }

  private void checkPartitions(StructType schema, Layout layout) {
    List<String> columns = layout.partitionBy();
    for (String name : columns) {
      DataType type = schema.apply(name).dataType();
      if (!(type instanceof AtomicType)
          || type instanceof VariantType
          || type instanceof BinaryType) {
        throw spec.refusal(
            ErrorCode.LAYOUT_INVALID,
            "a folder cannot be named after column %s of type %s".formatted(name, type.sql()),
            "Choose other columns for partitionBy.");
      }
      if (name.startsWith(".")) {
        throw spec.refusal(
            ErrorCode.LAYOUT_INVALID,
            "folders named after column '%s' would be hidden from every reader".formatted(name),
            "Give the column a name that does not start with a dot.");
      }
    }
    if (Set.copyOf(columns).size() < columns.size()
        || (!columns.isEmpty() && columns.size() == schema.size())) {
      throw spec.refusal(
          ErrorCode.LAYOUT_INVALID,
          "partitionBy %s repeats a column, or leaves none for the files".formatted(columns),
          "Choose other columns for partitionBy.");
    }
  }

  private static String difference(FolderDefinition own, FolderDefinition other) {
    Map<String, String> only = new TreeMap<>(own.dialect());
    only.entrySet().removeAll(other.dialect().entrySet());
    return only.isEmpty() ? "the defaults" : only.toString();
  }
}
