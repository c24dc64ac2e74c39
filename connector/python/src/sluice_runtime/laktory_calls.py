"""Laktory's steps, custom readers and custom writers."""

from __future__ import annotations

import hashlib
import inspect
import json
import os
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from pyspark.sql import Column, DataFrame, Window, functions, types

from sluice_runtime import laktory_api, user_code
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.frames import TRANSFORMATIONS

Request = dict[str, Any]

_CONTEXT = "laktory_context"
_missing: list[str] = []


def import_packages(request: Request) -> str:
    """As in Laktory, a dependency whose name is no module's is passed over."""
    with user_code.importing():
        laktory_api.install()
        for name in request["packages"]:
            _import(name)
    return "{}"


def _import(name: str) -> None:
    top = name.partition(".")[0]
    # The folder of a package's pyproject.toml, from which its wheel is built.
    for folder in (top, top.replace("_", "-")):
        for below in (folder, os.path.join(folder, "src")):
            if os.path.isfile(os.path.join(below, top, "__init__.py")):
                user_code.add_root(os.path.abspath(below))
    try:
        import_module(name)
    except ModuleNotFoundError as error:
        if not (name + ".").startswith(f"{error.name}."):
            raise
        _missing.append(name)


def bind_step(request: Request) -> str:
    """Finds all that can be wrong without the frames."""
    calls = request["calls"]
    with user_code.importing():
        arguments = [_arguments(call, request["native"], lambda index: None) for call in calls]
    is_native = _is_native(calls[0]["name"], arguments, request["native"])
    method = _method(DataFrame if is_native else _narwhals().LazyFrame, calls[0]["name"])
    is_sparks = getattr(method, "__module__", "").startswith("pyspark.")
    if not callable(method) or (is_sparks and calls[0]["name"] not in TRANSFORMATIONS):
        raise PipelineMistake(f"'{calls[0]['name']}' gives no frame", "Remove the step.")
    if inspect.isfunction(method) and "self" in inspect.signature(method).parameters:
        positional, named = arguments[0]
        inspect.signature(method).bind(None, *positional, **named, **_context(method, request))

    def input_at(index: int) -> Any:
        rows = user_code.input_at(index)
        return rows if is_native else _narwhals().from_native(rows)

    def step() -> DataFrame:
        rows = input_at(0)
        for call in calls:
            function = _method(rows, call["name"])
            positional, named = _arguments(call, request["native"], input_at)
            rows = function(*positional, **named, **_context(function, request))
        result = user_code.frame_from(rows, calls[-1]["name"])
        _refuse_secret_names(result, user_code.MARKS.findall(json.dumps(calls, ensure_ascii=False)))
        return result

    _note_file_of(method)
    return user_code.bound(step)


def _refuse_secret_names(rows: DataFrame, marks: list[str]) -> None:
    secrets = user_code.revealed(marks)
    added = set(rows.columns) - set(user_code.input_at(0).columns) if secrets else ()
    if any(secret in name for secret in secrets for name in added):
        raise PipelineMistake(
            "a secret cannot be part of a column's name, which is stored or shown",
            "Give the column an alias without it.",
        )


def bind_reader(request: Request) -> str:
    call = _imported(request)
    return user_code.bound(lambda: user_code.frame_from(call(), request["name"]))


def bind_writer(request: Request) -> str:
    call = _imported(request)
    wrap = (lambda rows: rows) if request["native"] else _narwhals().from_native
    return user_code.bound(lambda rows, batch_id: call(wrap(rows)))


def _imported(request: Request) -> Callable[..., Any]:
    """The function with its arguments, which are plain values."""
    module, _, name = request["name"].rpartition(".")
    with user_code.importing():
        function = getattr(import_module(module), name)

    def call(*rows: Any) -> Any:
        positional, named = user_code.revealed([request["args"], request["kwargs"]])
        return function(*rows, *positional, **named, **_context(function, request))

    return call


def _narwhals() -> Any:
    return import_module("narwhals")


def _is_native(name: str, arguments: list[tuple[list[Any], Request]], declared: bool) -> bool:
    """As for a translated step, what only one of the two APIs has needs no `dataframe_api`."""
    head = name.partition(".")[0]
    values = [value for positional, named in arguments for value in (*positional, *named.values())]
    in_narwhals = find_spec("narwhals") is not None and hasattr(_narwhals().LazyFrame, head)
    if not hasattr(DataFrame, head):
        return not in_narwhals
    if "." in name or declared:
        return declared or not in_narwhals
    if any(isinstance(value, Column) for value in values):
        return True
    return find_spec("narwhals") is not None and not in_narwhals


def _method(owner: Any, name: str) -> Any:
    for part in name.split("."):
        if part.startswith("_") or not hasattr(owner, part):
            absent = f" These are not installed: {', '.join(_missing)}." if _missing else ""
            raise PipelineMistake(
                f"no frame has '{name}'",
                f"List the module that registers it under the pipeline's 'imports'.{absent}",
            )
        owner = getattr(owner, part)
    return owner


def _note_file_of(method: Any) -> None:
    """An installed package of the user's can change too."""
    file = getattr(getattr(method, "__code__", None), "co_filename", "")
    if os.path.isfile(file):
        with open(file, "rb") as source:
            user_code.texts.append(hashlib.sha256(source.read()).hexdigest())


def _context(function: Callable[..., Any], request: Request) -> Request:
    try:
        is_wanted = _CONTEXT in inspect.signature(function).parameters
    except (TypeError, ValueError):
        is_wanted = False
    if not is_wanted:
        return {}
    parts = laktory_api.keys_of(user_code.revealed(request["context"]))
    return {_CONTEXT: import_module("laktory.models").LaktoryContext(**parts)}


def _arguments(
    call: Request, is_native: bool, input_at: Callable[[int], Any]
) -> tuple[list[Any], Request]:
    """The JVM has decided what is Python, so no other text is evaluated."""

    def value_of(argument: Request) -> Any:
        if "input" in argument:
            return input_at(argument["input"])
        if "items" in argument:
            return [value_of(item) for item in argument["items"]]
        if "entries" in argument:
            return {key: value_of(item) for key, item in argument["entries"].items()}
        if "python" not in argument:
            return user_code.revealed(argument["value"])
        try:
            return evaluated(argument["python"], is_native)
        except SyntaxError as error:
            if argument["may_be_text"]:
                return user_code.revealed(argument["python"])
            raise PipelineMistake(f"invalid syntax: {error.msg}", "Correct it.") from None

    return value_of({"items": call["args"]}), value_of({"entries": call["kwargs"]})


def evaluated(text: str, is_native: bool) -> Any:
    return eval(user_code.compiled(f"({text}\n)", "<expression>", "eval"), _names(is_native))


def _names(is_native: bool) -> Request:
    names: Request = {"F": functions, "T": types, "Window": Window, "expr": functions.expr}
    bare = functions
    if find_spec("narwhals") or not is_native:
        names["nw"] = names["pl"] = _narwhals()
        bare = functions if is_native else _narwhals()
    for name in ("col", "lit", "when", "coalesce"):
        names[name] = getattr(bare, name)
    if is_native:
        names["sql_expr"] = functions.expr
    elif find_spec("laktory.narwhals_ext"):
        names["sql_expr"] = import_module("laktory.narwhals_ext.functions").sql_expr
    return names
