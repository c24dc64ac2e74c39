package io.sluice.format.files;

import io.sluice.datafile.EncryptedFiles;
import io.sluice.datafile.FileValues;
import io.sluice.datafile.NewFile;
import io.sluice.schema.TargetInput;
import io.sluice.spec.Format;
import io.sluice.storage.TargetLocation;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/**
 * Takes some rows out of a folder of plain files. A file that also has other rows is copied without
 * them.
 */
public final class FolderRemoval {
  private final FolderTarget folder;
  private final FolderDefinition definition;
  private final Column condition;
  private final List<String> all;
  private final Set<String> withRowsToRemove = new TreeSet<>();
  private final Set<String> withRowsToKeep = new TreeSet<>();

  /** Reads the folder. The condition must be deterministic, and never NULL. */
  public FolderRemoval(FolderTarget folder, FolderDefinition definition, Column condition) {
    this.folder = folder;
    this.definition = definition;
    this.condition = condition;
    this.all =
        folder.place().get(new FolderContents(folder.place(), folder.spec().format())::dataFiles);
    if (all.isEmpty()) {
      return;
    }
    FileValues.byFile(read(all), folder.place().root(), all, condition)
        .forEach(
            (file, values) -> {
              if (values.contains(Optional.of("true"))) {
                withRowsToRemove.add(file);
              }
              if (values.contains(Optional.of("false"))) {
                withRowsToKeep.add(file);
              }
            });
  }

  /** The files to delete, relative and URI-encoded. */
  public List<String> files() {
    return List.copyOf(withRowsToRemove);
  }

  public boolean takesEveryFile() {
    return !all.isEmpty() && withRowsToRemove.size() == all.size();
  }

  /** Writes the rows that stay, of the files that go, beside a write's staged files. */
  public List<NewFile> copyKeptRows(FolderFiles staged) {
    List<String> mixed = withRowsToRemove.stream().filter(withRowsToKeep::contains).toList();
    if (mixed.isEmpty()) {
      return List.of();
    }
    if (folder.spec().format() == Format.PARQUET) {
      TargetLocation place = folder.place();
      new EncryptedFiles(
              folder.spec().fileOptions(), place.storage().configuration(), place.refusals())
          .checkCopyStaysEncrypted(
              mixed.stream().map(file -> NewFile.resolve(place.root(), file)).toList());
    }
    Dataset<Row> kept = read(mixed).where(functions.not(condition));
    TargetInput input = TargetInput.of(kept.schema());
    return folder.stage(staged.definition(), input, staged.plan().writeId()).plan().write(kept);
  }

  private Dataset<Row> read(List<String> files) {
    return FolderReader.readFiles(folder, definition, folder.place().root(), files);
  }
}
