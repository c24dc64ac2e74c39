package io.sluice.format.files;

import io.sluice.catalyst.ScanFilters;
import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Folders;
import io.sluice.filesystem.QualifiedPaths;
import io.sluice.interop.Scala;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.types.StructType;

/** One scan, in a write's input, of a folder of plain files that the write also changes. */
public final class FolderRead {
  private final SparkSession session;
  private final FileIndex index;
  private final ScanPaths paths;
  private final Path target;
  private final Refusals refusals;
  private final StructType partitions;
  private final List<Expression> partitionFilters;
  private final Set<String> files;

  private final Set<Path> matches;

  /**
   * Spark lists a folder when the frame is made. This lists it again, so that the write reads the
   * folder as it is now, as it would a Delta table.
   */
  public FolderRead(SparkSession session, ScanFilters.Scan scan, FileIndex index, Path target) {
    this.session = session;
    this.index = index;
    this.paths = new ScanPaths(scan.source(), index);
    this.target = target;
    this.refusals = Refusals.reading(target.toString());
    this.partitions =
        scan.source() instanceof LogicalRelation leaf
                && leaf.relation() instanceof HadoopFsRelation relation
            ? relation.partitionSchema()
            : index.partitionSchema();
    index.refresh();
    if (!index.partitionSchema().catalogString().equalsIgnoreCase(partitions.catalogString())
        && index.inputFiles().length > 0) {
      throw outdated("its partition columns have changed");
    }
    List<String> names = List.of(partitions.fieldNames());
    this.partitionFilters =
        scan.filters().stream()
            .filter(
                filter ->
                    Scala.list(filter.references().toSeq()).stream()
                        .allMatch(column -> names.contains(column.name())))
            .toList();
    this.files = listed(index);
    this.matches = Set.copyOf(paths.glob().isPresent() ? roots() : matchesOf(globs(true)));
    if (paths.glob().isPresent() && readsMore(globs(true), matches)) {
      throw outdated("files that the input's glob matches have been added");
    }
  }

  public Path target() {
    return target;
  }

  public List<Path> roots() {
    return paths.roots();
  }

  /** As of the last listing, in all partitions. */
  public Set<String> allFiles() {
    return Set.copyOf(List.of(index.inputFiles()));
  }

  /**
   * Before an overwrite. A frame of several files may come from globs, and so lack a file that was
   * added beside them after the load, which the overwrite would delete unread.
   */
  public void checkMissesNoFile(boolean replacesAll) {
    List<Path> globs = ScanPaths.globsAround(paths.severalFilesIn(target), target, replacesAll);
    if (readsMore(globs, Set.copyOf(roots()))) {
      throw refusals.of(
          ErrorCode.READ_CONFLICT,
          "the overwrite's input was loaded from several files or globs, and lacks files that"
              + " it could delete",
          "Load the input again, and repeat the write. To leave those files out on purpose,"
              + " load each path by itself and union the frames.");
    }
  }

  /** Lists the folder. False if a partition that was read has gained, lost or replaced a file. */
  public boolean isCurrent(boolean replacesAll) {
    index.refresh();
    return listed(index).equals(files) && !readsMore(globs(replacesAll), matches);
  }

  /**
   * Spark does not keep the globs of several paths, so they are guessed. Other partitions count
   * only for a write that would delete them, or writers of their own would fail one another.
   */
  private List<Path> globs(boolean replacesAll) {
    if (paths.glob().isPresent()) {
      return List.of(paths.glob().get());
    }
    List<Path> given = replacesAll ? paths.severalIn(target) : paths.severalFilesIn(target);
    return ScanPaths.globsAround(given, target, replacesAll);
  }

  /** Whether the frame would read more of the target if it were loaded from these globs. */
  private boolean readsMore(List<Path> globs, Set<Path> known) {
    List<Path> added = matchesOf(globs).stream().filter(path -> !known.contains(path)).toList();
    if (added.isEmpty()) {
      return false;
    }
    FileIndex further =
        new InMemoryFileIndex(
            session,
            Scala.seq(added),
            Scala.map(paths.options()),
            Scala.option(Optional.of(partitions)),
            NoopCache$.MODULE$,
            Scala.none(),
            Scala.none());
    try {
      return !listed(further).isEmpty();
    } catch (RuntimeException partitionsDoNotFit) {
      return true;
    }
  }

  private List<Path> matchesOf(List<Path> globs) {
    List<Path> found = new ArrayList<>();
    for (Path glob : globs) {
      try {
        FileStatus[] all =
            glob.getFileSystem(Sessions.hadoopConfiguration(session, paths.options()))
                .globStatus(glob);
        for (FileStatus match : all == null ? new FileStatus[0] : all) {
          if (isData(match.getPath()) || QualifiedPaths.isWithin(target, match.getPath())) {
            found.add(match.getPath());
          }
        }
      } catch (IOException failure) {
        throw refusals.ofStorage(failure);
      }
    }
    return found;
  }

  private Set<String> listed(FileIndex of) {
    return Scala.list(of.listFiles(Scala.seq(partitionFilters), Scala.seq(List.of()))).stream()
        .flatMap(partition -> Scala.list(partition.files()).stream())
        .filter(file -> isData(file.getPath()))
        .map(file -> file.getPath() + " " + file.getLen())
        .collect(Collectors.toSet());
  }

  /** A scan may also reach the target's neighbours, and a glob the files that are staged in it. */
  private boolean isData(Path path) {
    return QualifiedPaths.isWithin(path, target)
        && QualifiedPaths.namesBelow(target, path).stream().noneMatch(Folders::isHidden);
  }

  private PipelineException outdated(String change) {
    return refusals.of(
        ErrorCode.READ_CONFLICT,
        change + " since the write's input was loaded from it",
        "Load the input again, and repeat the write.");
  }
}
