"""Flows that merge changes into a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from pyspark.sql import Column

from sluice_runtime.context import current
from sluice_runtime.declarations import declare
from sluice_runtime.failures import PipelineMistake

Columns = Sequence[str | Column] | None


_LACKING = {
    "system_sequence_by": "There are no bitemporal tables here. Store it as type 1 or 2.",
    "columns_to_update": "Send NULL in the other columns, and set ignore_null_updates=True.",
    "replace_using": "If each key has one row, use create_auto_cdc_flow with keys and sequence_by.",
}


def unsupported(what: str, argument: str) -> PipelineMistake:
    return PipelineMistake(f"this version does not support {what}", _LACKING[argument])


def refuse_lacking(arguments: Mapping[str, Any]) -> None:
    for key in _LACKING:
        if arguments.get(key) is not None:
            raise unsupported(key, key)


def refuse_others(title: str, others: Mapping[str, Any]) -> None:
    refuse_lacking(others)
    for key, value in others.items():
        if value is not None:
            raise PipelineMistake(f"{title} has no argument '{key}' here", "Leave it out.")


def awaited(flows: str | Sequence[str] | None) -> list[str]:
    return [flows] if isinstance(flows, str) else [str(name) for name in flows or ()]


def sql_of(value: str | Column) -> str:
    return value if isinstance(value, str) else str(current().session.expression(value._jc).sql())


def quoted(column: str | Column) -> str:
    """A name that is no plain one gets its backticks."""
    name = sql_of(column)
    return name if name.startswith("`") or "." in name else "`" + name.replace("`", "``") + "`"


def selection(title: str, only: Columns, but: Columns) -> str | None:
    """As SQL lists columns. None if the call lists none."""
    if only and but:
        raise PipelineMistake(
            f"{title}column_list and {title}except_column_list are both given", "Keep one."
        )
    listed = only or but
    if not listed:
        return None
    names = [listed] if isinstance(listed, str | Column) else listed
    return f"{'* EXCEPT ' if but else ''}({', '.join(map(quoted, names))})"


def scd_type(given: str | int) -> str:
    if str(given) not in ("1", "2"):
        raise PipelineMistake(f"stored_as_scd_type is {given!r}", "It takes 1 or 2.")
    return str(given)


def check_tracking(stored_as_scd_type: str | int, tracked: object) -> None:
    if tracked and scd_type(stored_as_scd_type) != "2":
        raise PipelineMistake(
            "the tracked columns are only for stored_as_scd_type=2", "Set that, or remove them."
        )


def create_auto_cdc_flow(
    target: str,
    source: str,
    keys: Sequence[str | Column],
    sequence_by: str | Column,
    ignore_null_updates: bool = False,
    apply_as_deletes: str | Column | None = None,
    apply_as_truncates: str | Column | None = None,
    column_list: Columns = None,
    except_column_list: Columns = None,
    stored_as_scd_type: str | int = "1",
    track_history_column_list: Columns = None,
    track_history_except_column_list: Columns = None,
    name: str | None = None,
    once: bool = False,
    *,
    ignore_null_updates_column_list: Columns = None,
    ignore_null_updates_except_column_list: Columns = None,
    where: str | Column | None = None,
    flow_name: str | None = None,
    comment: str | None = None,
    depends_on: str | Sequence[str] | None = None,
    **others: Any,
) -> None:
    refuse_others("create_auto_cdc_flow", others)
    ignored = selection(
        "ignore_null_updates_",
        ignore_null_updates_column_list,
        ignore_null_updates_except_column_list,
    )
    check_tracking(
        stored_as_scd_type, track_history_column_list or track_history_except_column_list
    )
    if apply_as_truncates is not None and scd_type(stored_as_scd_type) == "2":
        raise PipelineMistake(
            "apply_as_truncates is only for stored_as_scd_type=1",
            "Remove it, or send a delete for each key.",
        )
    if not keys:
        raise PipelineMistake("keys is empty", "List the columns that identify a row.")
    is_name = isinstance(sequence_by, str) and not set("(,") & set(sequence_by)
    conditions = {
        "WHERE": where,
        "APPLY AS DELETE WHEN": apply_as_deletes,
        "APPLY AS TRUNCATE WHEN": apply_as_truncates,
    }
    declare(
        "changes",
        target=target,
        source=source,
        name=name or flow_name,
        once=bool(once),
        comment=comment,
        depends_on=awaited(depends_on),
        conditions={key: sql_of(test) for key, test in conditions.items() if test is not None},
        clauses={
            "KEYS": selection("", keys, None) or "()",
            "IGNORE NULL UPDATES ON": ignored or ("*" if ignore_null_updates else None),
            "SEQUENCE BY": quoted(sequence_by) if is_name else sql_of(sequence_by),
            "COLUMNS": selection("", column_list, except_column_list),
            "STORED AS SCD TYPE": scd_type(stored_as_scd_type),
            "TRACK HISTORY ON": selection(
                "track_history_", track_history_column_list, track_history_except_column_list
            ),
        },
    )
