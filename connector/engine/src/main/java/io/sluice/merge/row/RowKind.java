package io.sluice.merge.row;

import io.sluice.catalyst.Expressions;
import org.apache.spark.sql.Column;

/** What a row in a {@link RowLayout} stands for. State files hold the codes. */
public enum RowKind {
  /** An adopted version that stays as it is, where an upsert would be collapsed or filled. */
  FIXED(0),
  UPSERT(1),
  DELETE(2),
  /** In the state: the key's earlier entries are void, and the target tells all about it. */
  FORGOTTEN(3),
  TRUNCATE(4),
  /** A snapshot's row that the rules rejected. */
  WITHHELD(5),
  /** A row of the target. */
  VERSION(6),
  /** An upsert that ignores NULLs, in a table whose plain upserts do not. */
  PARTIAL(7),
  /** An upsert that sets NULLs, in a table whose plain upserts ignore them. */
  WHOLE(8);

  private static final RowKind[] BY_CODE = values();
  private final int code;

  RowKind(int code) {
    this.code = code;
  }

  static RowKind of(int code) {
    return BY_CODE[code];
  }

  public int code() {
    return code;
  }

  /** Of events with one sequence, those of a higher rank come later, and so win. */
  int rank() {
    return this == PARTIAL || this == WHOLE ? UPSERT.code : code;
  }

  public Column matches(Column codes) {
    return codes.equalTo(code);
  }

  /** TRUE for the rows of this kind, in a frame that has the layout. */
  public Column matchesRow() {
    return matches(Expressions.column(RowLayout.KIND));
  }
}
