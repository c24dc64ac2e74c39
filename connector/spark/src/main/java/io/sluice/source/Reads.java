package io.sluice.source;

import io.sluice.catalog.NamedTargets;
import io.sluice.catalog.Views;
import io.sluice.error.ErrorCode;
import io.sluice.error.Refusals;
import io.sluice.format.delta.logstore.DefaultLogStores;
import io.sluice.format.delta.protocol.DeltaExtension;
import io.sluice.format.delta.read.DeltaRead;
import io.sluice.format.files.FolderReader;
import io.sluice.options.ReadParser;
import io.sluice.options.ReadRequest;
import io.sluice.schema.UntypedFields;
import io.sluice.spec.ReadSpec;
import io.sluice.spec.Sharing;
import io.sluice.view.RepeatableRead;
import io.sluice.write.ownership.WriterRows;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** {@code read} and {@code readStream} with {@code format("pipeline")}. */
public final class Reads {
  private Reads() {}

  /** The frame that answers a request. It runs no job of its own. */
  public static Dataset<Row> load(SparkSession session, ReadRequest request) {
    return load(session, request, true);
  }

  /** The same, with only the fields that a table stores, as a catalog describes it. */
  public static Dataset<Row> loadStored(SparkSession session, ReadRequest request) {
    return load(session, request, false);
  }

  private static Dataset<Row> load(
      SparkSession session, ReadRequest request, boolean showsUntyped) {
    ReadSpec spec = ReadParser.parse(request, new NamedTargets(session));
    if (spec instanceof ReadSpec.View view) {
      return Views.read(session, view.name(), request.streaming());
    }
    if (spec instanceof ReadSpec.Folder folder) {
      return RepeatableRead.run(
          session,
          folder.target().toString(),
          current ->
              FolderReader.read(
                  current,
                  folder.target(),
                  folder.options(),
                  request.schema(),
                  request.streaming()));
    }
    DeltaExtension.require();
    DefaultLogStores.installLate(session);
    ReadSpec.Delta table = (ReadSpec.Delta) spec;
    return RepeatableRead.run(
        session,
        table.target().toString(),
        current -> {
          DeltaRead read = new DeltaRead(current, table, request.streaming());
          Dataset<Row> rows = delta(current, read, table, request.streaming());
          return showsUntyped ? UntypedFields.restored(rows, read.properties()) : rows;
        });
  }

  private static Dataset<Row> delta(
      SparkSession session, DeltaRead read, ReadSpec.Delta spec, boolean streaming) {
    Refusals refusals = Refusals.reading(spec.target().path());
    Optional<WriterRows> named =
        spec.sharing() instanceof Sharing.Unshared
            ? Optional.empty()
            : WriterRows.of(session, refusals, spec.sharing(), read.definition());
    if (named.isEmpty()) {
      return streaming && WriterRows.isShared(refusals, read.definition())
          ? read.checkedStream(Optional.empty())
          : read.rows();
    }
    WriterRows rows = named.get();
    if (streaming && spec.readsChangeFeed() && rows.column().isEmpty()) {
      throw refusals.of(
          ErrorCode.UNSUPPORTED,
          "a change feed does not say who owned a row, and a writer's predicate can change while a"
              + " stream runs",
          "Stream the whole feed, and filter it with where().");
    }
    // A change feed reports removals as rows, so no commit can break its stream.
    boolean followsCommits = streaming && !spec.readsChangeFeed();
    if ((followsCommits && rows.writer().isEmpty())
        || (rows.condition().isEmpty() && (streaming || spec.readsChangeFeed()))) {
      throw refusals.of(
          ErrorCode.SHARING_CONFLICT,
          "the table does not know the writer to follow: it has not written yet, or was reset",
          "Let it write first, or set both shared.writer_id and shared.where. After its reset, also"
              + " reset the sink that a stream feeds, with refresh=reset or the sink API's purge(),"
              + " and use a new checkpoint.");
    }
    return followsCommits
        ? rows.withoutColumn(
            read.writerStream(
                WriterRows.TAG, rows.writer().orElseThrow(), rows.condition().orElseThrow()))
        : rows.select(streaming ? read.checkedStream(rows.writer()) : read.rows());
  }
}
