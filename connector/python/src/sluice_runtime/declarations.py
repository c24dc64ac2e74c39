"""What the files have declared so far, as the JVM gets it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sluice_runtime import failures
from sluice_runtime.context import Mode, current
from sluice_runtime.failures import PipelineMistake

Declaration = dict[str, Any]

declared: list[Declaration] = []
functions: list[Callable[..., Any]] = []
"""The JVM knows a function by its position here."""


def declare(kind: str, **keys: Any) -> Declaration:
    if current().mode is not Mode.IMPORT:
        raise PipelineMistake(
            "a dataset or flow is declared inside a dataset's function",
            "Declare it in the file itself, or in a function that the file calls.",
        )
    if current().has_ended:
        raise PipelineMistake(
            "a thread that was started outside any function cannot run a command",
            "Start it in the function, or use concurrent.futures.ThreadPoolExecutor.",
        )
    declaration = {"kind": kind, "at": failures.here(), **keys}
    declared.append(declaration)
    return declaration


def number_of(function: Callable[..., Any]) -> int:
    functions.append(function)
    return len(functions) - 1
