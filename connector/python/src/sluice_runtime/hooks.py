"""Functions that hear the event log. Each has a thread, so none can hold up or fail a run."""

from __future__ import annotations

import json
import sys
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from sluice_runtime import failures
from sluice_runtime.declarations import declare
from sluice_runtime.failures import PipelineMistake

Listener = Callable[[dict[str, Any]], Any]

# How long the end of a run waits for a hook that gets no further.
_PATIENCE_SECONDS = 30


class _Hook:
    def __init__(self, listener: Listener, most_failures: int | None) -> None:
        self._listener = listener
        self._name = getattr(listener, "__name__", "hook")
        self._most_failures = most_failures
        self._events: SimpleQueue[str | None] = SimpleQueue()
        self._thread: threading.Thread | None = None
        self._progress = 0.0

    def hear(self, event: str) -> None:
        if self._thread is None:
            self._events = SimpleQueue()
            self._thread = threading.Thread(target=self._work, args=(self._events,), daemon=True)
            self._thread.start()
        self._events.put(event)

    def finish(self, since: float) -> None:
        thread, self._thread = self._thread, None
        self._events.put(None)
        while thread is not None and thread.is_alive():
            if time.monotonic() > max(since, self._progress) + _PATIENCE_SECONDS:
                self._say(
                    f"gave no answer in {_PATIENCE_SECONDS} seconds, so the run ends without it"
                )
                return
            thread.join(0.1)

    def _work(self, events: SimpleQueue[str | None]) -> None:
        in_a_row = 0
        for event in iter(events.get, None):
            try:
                self._listener(json.loads(event))
                in_a_row = 0
            except BaseException as error:
                in_a_row += 1
                failure = failures.describe(error)
                self._say(f"failed: {failure['problem']}\n{failure['trace']}")
            self._progress = time.monotonic()
            if self._most_failures is not None and in_a_row > self._most_failures:
                self._say("has failed too often in a row, and is off until the next run")
                return

    def _say(self, text: str) -> None:
        print(f"The event hook '{self._name}' {text}", file=sys.stderr)


_hooks: list[_Hook] = []


def on_event_hook(
    listener: Listener | None = None, *, max_allowable_consecutive_failures: int | None = None
) -> Any:
    most = max_allowable_consecutive_failures
    if most is not None and (not isinstance(most, int) or most < 0):
        raise PipelineMistake(
            f"max_allowable_consecutive_failures is {most!r}", "It takes None, or 0 and more."
        )

    def decorate(function: Listener) -> Listener:
        declare("hook")
        _hooks.append(_Hook(function, most))
        return function

    return decorate(listener) if listener else decorate


def hear(request: dict[str, Any]) -> None:
    for hook in _hooks:
        hook.hear(request["event"])


def finish(request: dict[str, Any]) -> None:
    since = time.monotonic()
    for hook in _hooks:
        hook.finish(since)
