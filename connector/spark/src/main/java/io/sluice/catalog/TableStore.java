package io.sluice.catalog;

import io.sluice.catalyst.Catalogs;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.protocol.DeltaExtension;
import io.sluice.format.delta.read.Metastore;
import io.sluice.spec.Format;
import io.sluice.spec.TargetSpec;
import io.sluice.storage.TargetLocation;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/** Where one catalog keeps the names of its tables. What a table is, its Delta log alone says. */
public sealed interface TableStore permits WarehouseStore, SessionStore {
  /** Refuses a catalog in which Sluice could not see to it that a table's rules are kept. */
  static TableStore of(SparkSession session, Catalogs.Name name) {
    DeltaExtension.require();
    if (name.isOwn()) {
      return new WarehouseStore(session, name.catalog().name());
    }
    Metastore metastore = new Metastore(session);
    if (name.isInSession() && metastore.isWatched()) {
      return new SessionStore(metastore);
    }
    throw new Refusals("use", name.toString())
        .of(
            ErrorCode.UNSUPPORTED,
            "Sluice keeps tables in the catalog pipeline, and in the session catalog if that is"
                + " Delta's",
            "Use one of those, or name the table by its path.");
  }

  /** One table's place. A managed table's folder is deleted and moved with its name. */
  record Entry(TargetSpec target, boolean isManaged) {
    Entry(String path, boolean isManaged) {
      this(TargetSpec.at(path, Format.DELTA, Map.of()), isManaged);
    }
  }

  /** Whether a table or view of any format has the name. */
  boolean isTaken(Identifier name);

  /** Refuses a name that something other than a Delta table has. */
  Optional<Entry> find(Identifier name);

  /** Whether the name is that of a Delta table in this folder. */
  boolean isAt(Identifier name, String path);

  /** Where a new managed table would be. Refuses a name that no table can have. */
  String defaultLocation(Identifier name);

  /** Gives the table that is now at this place the name, unless that is taken. */
  void enter(Identifier name, Entry entry);

  void drop(Identifier name);

  void rename(Identifier from, Identifier to);

  static boolean isSame(SparkSession session, String path, String other) {
    return qualified(session, path).equals(qualified(session, other));
  }

  static String qualified(SparkSession session, String path) {
    return new TargetLocation(session, TargetSpec.at(path, Format.DELTA, Map.of()))
        .root()
        .toString();
  }
}
