"""A rule's Python expression as SQL, which is all that a write takes."""

from __future__ import annotations

import json
from contextlib import suppress
from importlib import import_module
from typing import Any

from pyspark.sql import Column
from pyspark.sql.classic.dataframe import DataFrame

from sluice_runtime import laktory_calls, user_code
from sluice_runtime.context import current
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.session import spark


def sql_of(request: dict[str, Any]) -> str:
    is_native = "nw." not in request["python"] and "F." in request["python"]
    with user_code.importing():
        condition = laktory_calls.evaluated(request["python"], is_native)
    column = condition if isinstance(condition, Column) else _column_of(condition)
    expression = current().session.expression(column._jc)
    if expression.nodeName() == "Alias":
        expression = expression.child()
    # Spark's text leaves some things out, such as DISTINCT, so it must give the same back.
    with suppress(Exception):
        sql = expression.sql()
        parsed = current().session.sessionState().sqlParser().parseExpression(sql)
        if parsed.toString() == expression.toString():
            return json.dumps({"sql": sql})
    raise PipelineMistake(
        "the expression cannot be written as SQL",
        "Compute it as a column in a step, and let the rule test that column.",
    )


def _column_of(expression: Any) -> Column:
    """Narwhals makes a column only for a frame, so this one keeps what it is asked to select."""
    selected: list[Column] = []

    def keep(rows: DataFrame, *columns: Column) -> DataFrame:
        selected.extend(columns)
        return rows

    recorder = type("Recorder", (DataFrame,), {"select": keep, "agg": keep})
    rows = recorder(current().session.emptyDataFrame(), spark())
    import_module("narwhals").from_native(rows).select(expression)
    if len(selected) != 1:
        raise PipelineMistake("a rule must be one condition", "Join them with &.")
    return selected[0]
