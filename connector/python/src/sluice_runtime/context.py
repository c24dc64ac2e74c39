"""What the present thread is doing for the JVM."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from pyspark import SparkContext
from pyspark.sql import DataFrame

Read = dict[str, Any]


class Mode(Enum):
    IMPORT = auto()
    """A file's own statements run. A frame is read only if they ask for its rows or columns."""
    SKETCH = auto()
    """A function is called to learn what it reads. Nothing is read."""
    LIVE = auto()
    """A function is called with real frames."""


@dataclass
class Call:
    mode: Mode
    session: Any
    """The JVM's."""
    host: Any
    """The JVM's object that knows variables, secrets and what a read means."""
    keeps_views: bool = False
    """Temporary views stay in `views`, so that no other function meets them."""
    reads: list[Read] = field(default_factory=list)
    views: dict[str, DataFrame] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    guesses: int = 0
    """How often a sketch was asked what only rows or columns could tell."""
    built: dict[object, DataFrame] = field(default_factory=dict)

    def note(self, reads: tuple[Read, ...]) -> None:
        self.reads.extend(read for read in reads if read not in self.reads)


class _Calls(threading.local):
    own: Call | None = None


_calls = _Calls()
_outside: list[Call] = []


def runner() -> Any:
    """The JVM's `EntryPoint`."""
    gateway: Any = SparkContext._gateway
    return gateway.entry_point


def current() -> Call:
    """A thread that the user's code has started belongs to the import."""
    return _calls.own or _outside[-1]


def set_outside(call: Call) -> None:
    _outside[:] = [call]


def outside() -> Call:
    return _outside[-1]


@contextmanager
def entered(call: Call) -> Iterator[Call]:
    before, _calls.own = _calls.own, call
    try:
        yield call
    finally:
        _calls.own = before
