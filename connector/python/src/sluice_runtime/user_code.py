"""What Laktory's and Plumber's Python share: functions that a YAML definition names."""

from __future__ import annotations

import ast
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType
from typing import Any

from pyspark.sql import DataFrame

from sluice_runtime import declarations, project
from sluice_runtime.context import Call, Mode, current, entered
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.frames import built
from sluice_runtime.session import spark

MARKS = re.compile("\ue000[0-9]+\ue001")
"""What the JVM puts in the place of a secret."""

folders: list[str] = []
"""Where the user's own modules are, also those that are installed."""
texts: list[str] = []
"""Code that is not what its file holds."""


def open_project(request: dict[str, Any]) -> str:
    project.prepare(request).has_ended = True
    folders.extend(request["roots"])
    return "{}"


@contextmanager
def importing() -> Iterator[None]:
    with entered(Call(Mode.IMPORT, current().session, current().host)) as call:
        yield
    call.has_ended = True
    if declarations.declared:
        declarations.declared.clear()
        raise PipelineMistake(
            "a module runs a command or declares a dataset while it is imported",
            "Move that into a function, or into the YAML.",
        )


def add_root(folder: str) -> None:
    if folder in sys.path:
        sys.path.remove(folder)
    sys.path.insert(0, folder)
    folders.append(folder)
    environment = spark().sparkContext.environment
    environment["PYTHONPATH"] = os.pathsep.join([folder, environment["PYTHONPATH"]])


def bound(function: Callable[..., Any], **more: Any) -> str:
    """What the JVM needs to call it later."""
    code = project.share_modules(folders, texts)
    return json.dumps({"function": declarations.number_of(function), "code": code, **more})


def apply(request: dict[str, Any]) -> Any:
    current().is_repeated = True
    return declarations.functions[request["function"]]()._jdf


def input_at(index: int) -> DataFrame:
    return DataFrame(current().host.source(json.dumps({"input": index})), spark())


def frame_from(result: Any, name: str) -> DataFrame:
    for conversion in ("to_native", "to_spark"):
        if not isinstance(result, DataFrame) and hasattr(result, conversion):
            result = getattr(result, conversion)()
    if not isinstance(result, DataFrame):
        raise TypeError(f"{name}() must return a Spark DataFrame, not {type(result).__name__}")
    frame: DataFrame = built(result) if current().mode is Mode.LIVE else result
    return frame


def revealed(value: Any) -> Any:
    """With the values of its secrets."""
    if isinstance(value, list):
        return [revealed(item) for item in value]
    if isinstance(value, dict):
        return {key: revealed(item) for key, item in value.items()}
    is_secret = isinstance(value, str) and MARKS.search(value)
    return current().host.revealed(value) if is_secret else value


def compiled(text: str | ast.Module, file: str, mode: str) -> CodeType:
    """Secrets come into its strings after it is parsed, so that none can become code."""
    tree: Any = compile(text, file, mode, ast.PyCF_ONLY_AST, dont_inherit=True)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.value = revealed(node.value)
    code: CodeType = compile(tree, file, mode, dont_inherit=True)
    return code
