package io.sluice.provenance.resume;

import io.sluice.interop.Scala;
import io.sluice.interop.Unchecked;
import io.sluice.provenance.Digest;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/** Some files of a listing, chosen by their hashes, with the columns of their folders. */
final class ChosenFiles implements FileIndex {
  private final FileIndex all;
  private final String home;
  private final Predicate<String> isChosen;

  ChosenFiles(FileIndex all, String home, Predicate<String> isChosen) {
    this.all = all;
    this.home = home;
    this.isChosen = isChosen;
  }

  static List<String> hashesIn(FileIndex index, String home) {
    return filesIn(index).map(file -> hashOf(file, home)).toList();
  }

  static String pathOf(String hash) {
    return hash.substring(0, hash.indexOf(' '));
  }

  static Set<String> pathsOf(Set<String> hashes) {
    return hashes.stream().map(ChosenFiles::pathOf).collect(Collectors.toSet());
  }

  /** Whether the files are still as they were listed. */
  static boolean areUnchanged(FileIndex index, Configuration configuration) {
    return filesIn(index)
        .allMatch(
            file -> {
              Path path = file.getPath();
              return stateOf(file.fileStatus())
                  .equals(
                      stateOf(
                          Unchecked.call(
                              () -> path.getFileSystem(configuration).getFileStatus(path))));
            });
  }

  @Override
  public Seq<PartitionDirectory> listFiles(Seq<Expression> ofFolders, Seq<Expression> ofRows) {
    return Scala.seq(
        Scala.list(all.listFiles(ofFolders, ofRows)).stream()
            .map(folder -> new PartitionDirectory(folder.values(), chosenIn(folder)))
            .toList());
  }

  @Override
  public Seq<Path> rootPaths() {
    return all.rootPaths();
  }

  @Override
  public String[] inputFiles() {
    return filesIn(this).map(file -> file.getPath().toUri().toString()).toArray(String[]::new);
  }

  @Override
  public void refresh() {
    all.refresh();
  }

  @Override
  public long sizeInBytes() {
    return filesIn(this).mapToLong(FileStatusWithMetadata::getLen).sum();
  }

  @Override
  public StructType partitionSchema() {
    return all.partitionSchema();
  }

  private Seq<FileStatusWithMetadata> chosenIn(PartitionDirectory folder) {
    return Scala.seq(
        Scala.list(folder.files()).stream()
            .filter(file -> isChosen.test(hashOf(file, home)))
            .toList());
  }

  private static Stream<FileStatusWithMetadata> filesIn(FileIndex index) {
    return Scala.list(index.listFiles(Scala.seq(List.of()), Scala.seq(List.of()))).stream()
        .flatMap(folder -> Scala.list(folder.files()).stream());
  }

  private static String hashOf(FileStatusWithMetadata file, String home) {
    String path = file.getPath().toString();
    String inside = "file:" + home + "/";
    String name = path.startsWith(inside) ? path.substring(inside.length()) : path;
    return Digest.ofText(name) + " " + Digest.ofText(stateOf(file.fileStatus()));
  }

  private static String stateOf(FileStatus file) {
    return file.getLen() + " " + file.getModificationTime();
  }
}
