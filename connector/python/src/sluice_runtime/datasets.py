"""Calls a dataset's function: first to sketch it, and later with its inputs."""

from __future__ import annotations

from typing import Any

from pyspark.sql import DataFrame

from sluice_runtime import failures
from sluice_runtime.context import Call, Mode, current, entered
from sluice_runtime.declarations import functions
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.frames import Lineage, built


def sketch_of(number: int) -> dict[str, Any]:
    """What the function reads. It raises only what the function would raise with any input."""
    outer = current()
    with entered(Call(Mode.SKETCH, outer.session, outer.host, keeps_views=True)) as call:
        try:
            lineage = Lineage().joined([_result_of(number)])
        except Exception as error:
            if _is_certain(error):
                raise
            # The stand-ins may be to blame. If not, the call with real frames fails as well.
            lineage = Lineage(streams=any(read.get("stream") for read in call.reads))
        call.note(lineage.reads)
    return {
        "reads": call.reads,
        "streams": lineage.streams,
        "aggregates": lineage.aggregates_stream,
        "watermark": lineage.has_watermark,
    }


def frame_of(request: dict[str, Any]) -> Any:
    current().keeps_views = True
    return built(_result_of(request["function"]))._jdf


def _result_of(number: int) -> Any:
    function = functions[number]
    result = function()
    if not isinstance(result, DataFrame) and hasattr(result, "to_spark"):
        result = result.to_spark()
    if not isinstance(result, DataFrame):
        name = getattr(function, "__name__", "the function")
        raise TypeError(f"{name}() must return a DataFrame, not {type(result).__name__}")
    return result


def _is_certain(error: Exception) -> bool:
    return (
        isinstance(error, ImportError | PipelineMistake)
        or type(error) is NameError
        or failures.refusal_in(error) is not None
    )
