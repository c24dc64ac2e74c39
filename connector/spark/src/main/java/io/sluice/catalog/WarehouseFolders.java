package io.sluice.catalog;

import io.sluice.catalyst.Sessions;
import io.sluice.error.ErrorCode;
import io.sluice.error.PipelineException;
import io.sluice.error.Refusals;
import io.sluice.filesystem.Folders;
import io.sluice.format.delta.protocol.DeltaExtension;
import io.sluice.format.delta.read.Metastore;
import io.sluice.name.TableName;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.TargetLocation;
import io.sluice.stored.StoredFormat;
import io.sluice.view.SessionViews;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/**
 * The folders of a warehouse: {@code a.b} is {@code <warehouse>/a/b}, whether a table or a
 * namespace.
 */
final class WarehouseFolders {
  static final String LOCATION_FILE = "_sluice_location";
  static final String NAMESPACE_FILE = "_sluice_namespace";

  private static final String SESSIONS = "spark.sql.warehouse.dir";

  // No dot or separator, so that no name can leave the warehouse; readers pass over a leading '_'.
  private static final Pattern PART =
      Pattern.compile("[\\p{L}\\p{N}]([\\p{L}\\p{N}_ -]{0,126}[\\p{L}\\p{N}_])?");

  private final SparkSession session;
  private final String catalog;
  private final TargetLocation root;

  WarehouseFolders(SparkSession session, String catalog) {
    DeltaExtension.require();
    this.session = session;
    this.catalog = catalog;
    this.root =
        placeAt(
            Sessions.setting(session, "spark.sql.catalog.%s.warehouse".formatted(catalog))
                .orElseGet(() -> session.conf().get(SESSIONS)));
  }

  static boolean isName(List<String> parts) {
    return parts.stream().allMatch(part -> PART.matcher(part).matches())
        && (parts.isEmpty() || !parts.get(0).equalsIgnoreCase(SessionViews.NAMESPACE));
  }

  /** There, the tables of the database {@code default} lie directly in the warehouse. */
  boolean isSessionCatalogs() {
    return placeAt(session.conf().get(SESSIONS)).root().equals(root.root());
  }

  boolean isSessionTable(String name) {
    return isSessionCatalogs()
        && new Metastore(session).find(Identifier.of(new String[] {"default"}, name)).isPresent();
  }

  /** Deletes one of Sluice's files, and the folder if nothing else is in it. */
  void remove(List<String> parts, String file) {
    TargetLocation place = place(parts);
    place.run(
        () -> {
          place.storage().deleteReplaced(new Path(place.root(), file));
          if (Folders.list(place.storage().files(), place.root()).isEmpty()) {
            place.storage().files().delete(place.root(), false);
          }
        });
  }

  Refusals refusals(List<String> parts) {
    return new Refusals("use", new TableName(Optional.of(catalog), parts).toString());
  }

  PipelineException invalidName(List<String> parts, String problem, String remedy) {
    return refusals(parts).of(ErrorCode.NAME_INVALID, problem, remedy);
  }

  /** In lower case, because names ignore case. */
  TargetLocation place(List<String> parts) {
    if (!parts.isEmpty() && parts.get(0).equalsIgnoreCase(SessionViews.NAMESPACE)) {
      throw refusals(parts)
          .of(
              ErrorCode.UNSUPPORTED,
              "the namespace live holds only virtual views",
              "Use another namespace, or define a view with pipeline_view_name.");
    }
    if (!isName(parts)) {
      throw invalidName(
          parts,
          "each part of a name is a folder in the warehouse",
          "Begin it with a letter or digit, and go on with up to 127 of those, '_', '-' or"
              + " spaces. LOCATION gives a table any other folder.");
    }
    return parts.isEmpty()
        ? root
        : placeAt(
            new Path(root.root(), String.join("/", parts).toLowerCase(Locale.ROOT)).toString());
  }

  /** The same for something new, which must not lie inside a table. */
  TargetLocation freePlace(List<String> parts) {
    TargetLocation place = place(parts);
    for (int depth = 1; depth < parts.size(); depth++) {
      if (isTable(parts.subList(0, depth))) {
        throw invalidName(
            parts,
            "'%s' is a table, not a namespace".formatted(TableName.of(parts.subList(0, depth))),
            "Choose another namespace.");
      }
    }
    return place;
  }

  /** A first write that failed may have left a log without a commit. */
  boolean isTable(List<String> parts) {
    if (parts.isEmpty() || !isName(parts)) {
      return false;
    }
    TargetLocation place = place(parts);
    return has(parts, LOCATION_FILE) || place.get(() -> hasCommit(place));
  }

  private static boolean hasCommit(TargetLocation place) throws IOException {
    try {
      Path folder = new Path(place.root(), "_delta_log");
      RemoteIterator<FileStatus> log = place.storage().files().listStatusIterator(folder);
      while (log.hasNext()) {
        if (log.next().getPath().getName().matches("\\d{20}\\..*")) {
          return true;
        }
      }
      return false;
    } catch (FileNotFoundException noLog) {
      return false;
    }
  }

  /** The names one level down that have a folder. */
  List<List<String>> children(List<String> parts) {
    TargetLocation place = place(parts);
    return place.get(() -> Folders.list(place.storage().files(), place.root())).stream()
        .filter(FileStatus::isDirectory)
        .map(entry -> entry.getPath().getName())
        .filter(name -> name.equals(name.toLowerCase(Locale.ROOT)))
        .sorted()
        .map(name -> Stream.concat(parts.stream(), Stream.of(name)).toList())
        .filter(WarehouseFolders::isName)
        .toList();
  }

  /** Whether one of Sluice's files is there. Refuses a newer one, whose meaning is unknown. */
  boolean has(List<String> parts, String file) {
    TargetLocation place = place(parts);
    Path path = new Path(place.root(), file);
    Optional<String> text = place.get(() -> place.storage().readLine(path));
    text.ifPresent(line -> StoredFormat.CATALOG_ENTRY.check(line, path.toString()));
    return text.isPresent();
  }

  <T> Optional<T> read(List<String> parts, String file, Class<T> type) {
    TargetLocation place = place(parts);
    Path path = new Path(place.root(), file);
    return place
        .get(() -> place.storage().readLine(path))
        .map(line -> place.get(() -> StoredFormat.CATALOG_ENTRY.read(line, path.toString(), type)));
  }

  static void write(TargetLocation place, String file, Object content) {
    Path path = new Path(place.root(), file);
    place.run(() -> place.storage().replace(path, StoredFormat.CATALOG_ENTRY.write(content)));
  }

  private TargetLocation placeAt(String path) {
    return new TargetLocation(session, TargetSpec.at(path, Format.DELTA, Map.of()));
  }
}
