"""Sends what the code writes by itself to where the pipeline reads: its mounts and warehouse.

Spark's own catalog forgets its tables with the process, and its relative paths start elsewhere.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import unquote, urlparse

from pyspark.sql import DataFrameWriter, DataFrameWriterV2
from pyspark.sql.catalog import Catalog

from sluice_runtime.context import current
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.frames import built, refuse_repeated_write
from sluice_runtime.reads import views

_WAREHOUSE = "spark.sql.catalog.pipeline.warehouse"
_PART = r"(?:`(?:[^`]|``)+`|\w+)"
_TABLE = r"TABLE(?:\s+IF(?:\s+NOT)?\s+EXISTS)?"
_BEFORE_NAME = (
    rf"(?:INTO|OVERWRITE)(?:\s+TABLE)?|{_TABLE}|FROM|JOIN|USING|UPDATE"
    "|OPTIMIZE|VACUUM|HISTORY|DETAIL"
)
_MENTIONS = re.compile(
    rf"""(?isx) (?P<lead>\bLOCATION\s+)'(?P<location>[^'\\]*)'
    | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | --[^\n]* | /\*.*?\*/ | `[^`]*`
    | (?P<word>\b(?:{_BEFORE_NAME})\s+) (?P<name>{_PART}(?:\.{_PART})*)"""
)
_DELTA_WRITES = ("delete", "update", "merge", "vacuum", "restoreToVersion", "restoreToTimestamp")

_sought: set[str] = set()
"""The folders of the tables that the code has looked up by name."""


def located_sql(command: str) -> str:
    """With the warehouse's tables under their names in the `pipeline` catalog."""
    for name, view in views().items():
        if name in command.lower():
            built(view)._jdf.createOrReplaceTempView(_quoted(name))

    def locate(mention: re.Match[str]) -> str:
        if mention["lead"]:
            return f"{mention['lead']}'{_located(mention['location'])}'"
        if not mention["name"]:
            return mention[0]
        parts = _parts(mention["name"])
        if _is_path(parts):
            return f"{mention['word']}{parts[0]}.{_quoted(_located(parts[1]))}"
        # Any other word is a table only if the warehouse has it: FROM also stands in functions.
        may_be_new = mention["word"].upper().startswith(("TABLE", "INTO"))
        is_table = len(parts) <= 3 and all(re.fullmatch(r"[\w-]+", part) for part in parts)
        folder = _folder_of(mention["name"]) if is_table else None
        if folder is None or not (may_be_new or _has_table(folder)):
            return mention[0]
        return mention["word"] + _in_catalog(mention["name"])

    return _MENTIONS.sub(locate, command)


def _parts(name: str) -> list[str]:
    found = re.findall(r"`((?:[^`]|``)+)`|([^.`]+)", name)
    return [quoted.replace("``", "`") or plain.strip() for quoted, plain in found]


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _is_path(parts: list[str]) -> bool:
    return len(parts) == 2 and "/" in parts[1]


def _located(path: object) -> str:
    return str(current().host.located(str(path)))


def _has_table(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, "_delta_log"))


def _folder_of(name: str) -> str | None:
    """None for a view, or a table that only one of the session's catalogs has."""
    parts = _parts(name)
    if _is_path(parts):
        return _located(parts[1])
    catalog = current().session.catalog()
    manager = current().session.sessionState().catalogManager()
    if (
        len(parts) == 1
        and current().session.sessionState().catalog().getTempView(parts[0]).isDefined()
    ):
        return None
    if len(parts) > 2 and parts[0] != "spark_catalog" and manager.isCatalogRegistered(parts[0]):
        return None
    folder = str(current().host.folderOf(parts))
    is_sparks = len(parts) < 3 or parts[0] == "spark_catalog"
    if not _has_table(folder) and is_sparks and catalog.tableExists(".".join(map(_quoted, parts))):
        return None
    return folder


def _looked_up(name: str) -> str | None:
    folder = _folder_of(name)
    if folder is not None:
        _sought.add(folder)
    return folder


def _in_catalog(name: str) -> str:
    folder = _folder_of(name)
    if folder is None:
        return name
    if _is_path(_parts(name)):
        return f"{_parts(name)[0]}.{_quoted(folder)}"
    inside = os.path.relpath(folder, current().session.conf().get(_WAREHOUSE))
    return ".".join(["pipeline", *map(_quoted, inside.split(os.sep))])


def _around(owner: type, method: str, call: Callable[..., Any]) -> None:
    """The call gets the plain method first."""
    plain = getattr(owner, method)
    replacement = wraps(plain)(lambda *arguments, **named: call(plain, *arguments, **named))
    is_bound = hasattr(plain, "__self__")
    setattr(owner, method, staticmethod(replacement) if is_bound else replacement)


def _writing(plain: Any, *arguments: Any, **named: Any) -> Any:
    refuse_repeated_write()
    return plain(*arguments, **named)


def _new_writer(plain: Any, writer: Any, *arguments: Any, **named: Any) -> None:
    _writing(plain, writer, *arguments, **named)
    writer.format("delta")  # As on Databricks, and as in a read.


def _to_path(plain: Any, writer: Any, path: Any = None, *arguments: Any, **named: Any) -> Any:
    return plain(writer, path and _located(path), *arguments, **named)


def _option(plain: Any, writer: Any, key: str, value: Any) -> Any:
    if key.lower() == "path" and value is not None:
        writer._sluice_has_path = True
        value = _located(value)
    return plain(writer, key, value)


def _options(plain: Any, writer: Any, **options: Any) -> Any:
    for key, value in options.items():
        writer.option(key, value)
    return writer


def _save_as_table(
    plain: Any,
    writer: Any,
    name: str,
    format: str | None = None,
    mode: str | None = None,
    partitionBy: Any = None,  # noqa: N803 - PySpark's name
    **options: Any,
) -> None:
    folder = _folder_of(name)
    if folder is None:
        plain(writer, name, format, mode, partitionBy, **options)
    elif hasattr(writer.options(**options), "_sluice_has_path"):
        if folder in _sought:
            # Code that creates the table unless it exists would overwrite it in each batch.
            raise PipelineMistake(
                f"'{name}' is looked up by its name, but would be saved at a path of its own,"
                " where the name does not lead",
                "Remove the option path, or use DeltaTable.isDeltaTable, forPath and save.",
            )
        writer.save(None, format, mode, partitionBy)
    else:
        writer.save(folder, "delta", mode, partitionBy)


def _insert_into(plain: Any, writer: Any, tableName: str, overwrite: Any = None) -> None:  # noqa: N803
    plain(writer, _in_catalog(tableName), overwrite)


def _table_exists(plain: Any, catalog: Any, tableName: str, dbName: str | None = None) -> bool:  # noqa: N803
    folder = _looked_up(f"{dbName}.{tableName}" if dbName else tableName)
    return bool(plain(catalog, tableName, dbName)) if folder is None else _has_table(folder)


def install() -> None:
    _around(DataFrameWriter, "__init__", _new_writer)
    for method in ("save", "csv", "json", "orc", "parquet", "text", "xml"):
        _around(DataFrameWriter, method, _to_path)
    _around(DataFrameWriter, "option", _option)
    _around(DataFrameWriter, "options", _options)
    _around(DataFrameWriter, "saveAsTable", _save_as_table)
    _around(DataFrameWriter, "insertInto", _insert_into)
    _around(
        DataFrameWriterV2,
        "__init__",
        lambda plain, writer, df, table: _writing(plain, writer, df, _in_catalog(table)),
    )
    _around(Catalog, "tableExists", _table_exists)
    _install_delta()


def _install_delta() -> None:
    """Delta's jar holds its Python package, so that needs no installation."""
    loader = current().session.sharedState().jarClassLoader()
    found = loader.getResource("delta/tables.py")
    if found is not None:
        sys.path.append(unquote(urlparse(found.getPath().partition("!")[0]).path))
    try:
        from delta.tables import DeltaTable, DeltaTableBuilder
    except ImportError:
        return
    at_path = DeltaTable.forPath

    def for_path(plain: Any, sparkSession: Any, path: str, *rest: Any, **named: Any) -> Any:  # noqa: N803
        if current().is_repeated:
            # A read like any other, so that the run waits for a table of its own.
            sparkSession.read.load(path)
        return plain(sparkSession, _located(path), *rest, **named)

    def for_name(plain: Any, sparkSession: Any, tableOrViewName: str) -> Any:  # noqa: N803
        folder = _looked_up(tableOrViewName)
        if folder is None:
            return plain(sparkSession, tableOrViewName)
        if current().is_repeated:
            sparkSession.table(tableOrViewName)
        return at_path(sparkSession, folder)

    def is_table(plain: Any, sparkSession: Any, identifier: str) -> Any:  # noqa: N803
        return plain(sparkSession, _located(identifier))

    def location(plain: Any, builder: Any, location: str) -> Any:
        builder._sluice_has_path = True
        return plain(builder, _located(location))

    def table_name(plain: Any, builder: Any, identifier: str) -> Any:
        folder = _folder_of(identifier)
        if folder is None:
            return plain(builder, identifier)
        return builder if hasattr(builder, "_sluice_has_path") else builder.location(folder)

    for method in _DELTA_WRITES:
        _around(DeltaTable, method, _writing)
    _around(DeltaTable, "forPath", for_path)
    _around(DeltaTable, "forName", for_name)
    _around(DeltaTable, "isDeltaTable", is_table)
    _around(DeltaTableBuilder, "location", location)
    _around(DeltaTableBuilder, "tableName", table_name)
