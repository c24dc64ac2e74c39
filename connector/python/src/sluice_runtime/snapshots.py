"""Flows that merge whole snapshots into a table, and the versions of a snapshot function."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from numbers import Integral
from typing import Any

from pyspark.sql import Column, DataFrame

from sluice_runtime.changes import (
    Columns,
    awaited,
    check_tracking,
    refuse_others,
    scd_type,
    selection,
    sql_of,
)
from sluice_runtime.declarations import declare, functions, number_of
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.frames import built


@dataclass(frozen=True)
class _Kind:
    """A type of version. Its name and text are stored with the table's rows."""

    name: str
    type: type
    sql: str
    write: Callable[[Any], str]
    read: Callable[[str], Any]


# A datetime is a date too, so it comes first.
_KINDS = (
    _Kind("int", Integral, "BIGINT", lambda number: str(int(number)), int),
    _Kind("float", float, "DOUBLE", lambda number: repr(float(number)), float),
    _Kind("decimal", Decimal, "DECIMAL(38, 18)", str, Decimal),
    _Kind("str", str, "STRING", str, str),
    _Kind("bytes", bytes, "BINARY", bytes.hex, bytes.fromhex),
    _Kind("bytearray", bytearray, "BINARY", bytearray.hex, bytearray.fromhex),
    _Kind("datetime", datetime, "TIMESTAMP", datetime.isoformat, datetime.fromisoformat),
    _Kind("date", date, "DATE", date.isoformat, date.fromisoformat),
    _Kind("time", time, "STRING", time.isoformat, time.fromisoformat),
)


def create_auto_cdc_from_snapshot_flow(
    target: str,
    source: str | Callable[[Any], Any] | None = None,
    keys: Sequence[str | Column] = (),
    stored_as_scd_type: str | int = "1",
    track_history_column_list: Columns = None,
    track_history_except_column_list: Columns = None,
    once: bool = False,
    name: str | None = None,
    *,
    snapshot_and_version: Callable[[Any], Any] | tuple[DataFrame, Any] | None = None,
    flow_name: str | None = None,
    comment: str | None = None,
    depends_on: str | Sequence[str] | None = None,
    **others: Any,
) -> None:
    refuse_others("create_auto_cdc_from_snapshot_flow", others)
    given = source or snapshot_and_version
    if isinstance(snapshot_and_version, tuple):
        given = partial(_always, snapshot_and_version)
    if not keys or not (isinstance(given, str) or callable(given)):
        raise PipelineMistake(
            "create_auto_cdc_from_snapshot_flow needs a source and keys",
            "Give it a dataset's name or a function, and a list of columns.",
        )
    keeps_history = scd_type(stored_as_scd_type) == "2"
    tracks = selection(
        "track_history_", track_history_column_list, track_history_except_column_list
    )
    check_tracking(stored_as_scd_type, tracks)
    columns = {
        "primary_keys": keys,
        "track_history_columns": track_history_column_list,
        "track_history_except_columns": track_history_except_column_list,
    }
    declaration = declare(
        "snapshots",
        target=target,
        name=name or flow_name,
        once=bool(once),
        comment=comment,
        depends_on=awaited(depends_on),
        keeps_history=keeps_history,
        columns={key: _names(listed) for key, listed in columns.items() if listed},
    )
    if callable(given):
        title = getattr(given, "__name__", "the function")
        declaration.update(callable=number_of(given), title=title)
    else:
        declaration.update(source=given)


def next_snapshot(request: dict[str, Any]) -> list[Any] | None:
    """The JVM's frame, and the version as text, its SQL type and its note."""
    last = None if request["last"] is None else _version_in(request["last"])
    result = functions[request["function"]](last)
    if result is None:
        return None
    if not (
        isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[0], DataFrame)
    ):
        raise PipelineMistake(
            f"the snapshot function returned a {type(result).__name__}",
            "Return (frame, version), or None when there is no newer snapshot.",
        )
    rows, version = result
    kind = _kind_of(version)
    text = kind.write(version)
    if last is not None and not _is_newer(kind.read(text), last):
        return None
    return [built(rows)._jdf, text, kind.sql, f"{kind.name} {text}"]


def _always(snapshot: tuple[DataFrame, Any], last: Any) -> tuple[DataFrame, Any]:
    """The earliest form of the call gives the one snapshot itself."""
    return snapshot


def _names(columns: Sequence[str | Column]) -> list[str]:
    return [sql_of(each) for each in ([columns] if isinstance(columns, str) else columns)]


def _kind_of(version: object) -> _Kind:
    is_nan = isinstance(version, float | Decimal) and math.isnan(version)
    for kind in _KINDS:
        if isinstance(version, kind.type) and not is_nan:
            return kind
    raise PipelineMistake(
        f"{version!r} cannot be a snapshot's version",
        "Return a number, a string, bytes, a date, a datetime or a time.",
    )


def _version_in(note: str) -> Any:
    name, _, text = note.partition(" ")
    return next(kind for kind in _KINDS if kind.name == name).read(text)


def _is_newer(version: Any, last: Any) -> bool:
    """The same version again says that there is no newer. An older one would be lost."""
    try:
        if version >= last:
            return bool(version > last)
        problem = "is older than"
    except TypeError:
        problem = "cannot be compared with"
    raise PipelineMistake(
        f"the snapshot's version {version!r} {problem} the last one, {last!r}",
        "Return versions of one type that rise, or None. A full refresh starts again.",
    )
