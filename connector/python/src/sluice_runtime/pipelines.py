"""The API of DLT and Spark Declarative Pipelines: `dlt`, and `pyspark.pipelines`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from sluice_runtime import failures, hooks, sinks, snapshots
from sluice_runtime.changes import (
    awaited,
    create_auto_cdc_flow,
    refuse_lacking,
    sql_of,
    unsupported,
)
from sluice_runtime.context import Mode, current
from sluice_runtime.declarations import Declaration, declare, declared, number_of
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.reads import ddl_of, text_of
from sluice_runtime.session import spark

Function = Callable[..., Any]
Decorator = Callable[[Function], Function]

_VIEW_KEYS = frozenset({"name", "comment", "spark_conf"})
_TABLE_KEYS = _VIEW_KEYS | {
    "table_properties",
    "path",
    "partition_cols",
    "cluster_by",
    "cluster_by_auto",
    "schema",
    "override_schema",
    "row_filter",
    "private",
    "temporary",
    "format",
    "refresh_policy",
}
_ACTIONS = {"": "warn", "_or_drop": "drop", "_or_fail": "fail", "_or_quarantine": "quarantine"}


def _dataset_decorator(title: str, kind: str, known: frozenset[str]) -> Function:
    def decorator(query_function: Function | str | None = None, **keys: Any) -> Any:
        if isinstance(query_function, str):
            return decorator(name=query_function, **keys)
        _check_keys(title, keys, known)

        def decorate(function: Function) -> Function:
            name = keys.get("name") or function.__name__
            declaration = _declare_dataset(kind, name, keys, _rules_of(function))
            declaration["function"] = number_of(function)
            return _marked(function, _sluice_dataset=declaration)

        return decorate(query_function) if query_function else decorate

    return decorator


table = create_table = _dataset_decorator("table", "table", _TABLE_KEYS)
materialized_view = _dataset_decorator("materialized_view", "materialized_view", _TABLE_KEYS)
temporary_view = view = create_view = _dataset_decorator("temporary_view", "view", _VIEW_KEYS)


def create_streaming_table(name: str, comment: str | None = None, **keys: Any) -> None:
    """A target for flows."""
    rules = [
        rule
        for ending, action in _ACTIONS.items()
        for rule in _rules(keys.pop("expect_all" + ending, None) or {}, action)
    ]
    _check_keys("create_streaming_table", keys, _TABLE_KEYS)
    _declare_dataset("streaming_table", name, {**keys, "comment": comment}, rules)


def append_flow(
    target: str,
    name: str | None = None,
    once: bool = False,
    spark_conf: Mapping[str, Any] | None = None,
    comment: str | None = None,
    depends_on: str | Sequence[str] | None = None,
) -> Decorator:
    return _flow(target, name, spark_conf, depends_on, once=bool(once), comment=comment)


def update_flow(
    target: str,
    name: str | None = None,
    spark_conf: Mapping[str, Any] | None = None,
    comment: str | None = None,
    depends_on: str | Sequence[str] | None = None,
) -> Decorator:
    """Sends a sink each row of an aggregate that a batch has changed."""
    return _flow(target, name, spark_conf, depends_on, updates=True, comment=comment)


def replace_flow(*arguments: Any, **named: Any) -> Decorator:
    raise unsupported("replace_flow", "replace_using")


def _flow(
    target: str,
    name: str | None,
    spark_conf: Mapping[str, Any] | None,
    depends_on: str | Sequence[str] | None,
    **keys: Any,
) -> Decorator:
    def decorate(function: Function) -> Function:
        if _rules_of(function):
            raise _rules_on_flow()
        declare(
            "flow",
            target=target,
            name=name or function.__name__,
            spark_conf=_texts(spark_conf),
            depends_on=awaited(depends_on),
            function=number_of(function),
            **keys,
        )
        return _marked(function, _sluice_dataset={})

    return decorate


def _expecting_all(action: str) -> Callable[[Mapping[str, str]], Decorator]:
    def expect_all(expectations: Mapping[str, str]) -> Decorator:
        rules = _rules(expectations, action)

        def decorate(function: Function) -> Function:
            declaration = getattr(function, "_sluice_dataset", None)
            if declaration is None:
                return _marked(function, _sluice_rules=rules + _rules_of(function))
            if not declaration:
                raise _rules_on_flow()
            declaration["rules"][:0] = rules
            return function

        return decorate

    return expect_all


def _expecting(action: str) -> Callable[[str, str], Decorator]:
    def expect(name: str, inv: str) -> Decorator:
        return _expecting_all(action)({name: inv})

    return expect


expect, expect_or_drop, expect_or_fail, expect_or_quarantine = map(_expecting, _ACTIONS.values())
expect_all, expect_all_or_drop, expect_all_or_fail, expect_all_or_quarantine = map(
    _expecting_all, _ACTIONS.values()
)


def read(name: str) -> DataFrame:
    return spark().table(name)


def read_stream(name: str) -> DataFrame:
    rows: DataFrame = spark().readStream.table(name)
    return rows


readStream = read_stream  # noqa: N816 - a spelling that Databricks takes
create_streaming_live_table = create_target_table = create_streaming_table
apply_changes = create_auto_cdc_flow
create_auto_cdc_from_snapshot_flow = snapshots.create_auto_cdc_from_snapshot_flow
apply_changes_from_snapshot = create_auto_cdc_from_snapshot_flow
create_sink = sinks.create_sink
foreach_batch_sink = sinks.foreach_batch_sink
on_event_hook = hooks.on_event_hook


def _check_keys(title: str, keys: Mapping[str, Any], known: frozenset[str]) -> None:
    refuse_lacking(keys)
    for key, value in keys.items():
        if key not in known and value is not None:
            raise PipelineMistake(
                f"{title} has no argument '{key}' here", f"It takes {', '.join(sorted(known))}."
            )


def _declare_dataset(
    kind: str, name: str, keys: Mapping[str, Any], rules: list[dict[str, Any]]
) -> Declaration:
    schema: StructType | str | None = keys.get("schema")
    override: StructType | str | None = keys.get("override_schema")
    if schema is not None and override is not None:
        raise PipelineMistake("schema and override_schema are both given", "Keep one.")
    return declare(
        kind,
        name=name,
        private=bool(keys.get("private") or keys.get("temporary")),
        rules=list(rules),
        schema=None if schema is None else ddl_of(schema),
        override_schema=None if override is None else ddl_of(override),
        spark_conf=_texts(keys.get("spark_conf")),
        table_properties=_texts(keys.get("table_properties")),
        partition_cols=_names(keys.get("partition_cols")),
        cluster_by=_names(keys.get("cluster_by")),
        cluster_by_auto=bool(keys.get("cluster_by_auto")),
        **{
            key: None if keys.get(key) is None else str(keys[key])
            for key in ("comment", "path", "row_filter", "format", "refresh_policy")
        },
    )


def _texts(values: Mapping[str, Any] | None) -> dict[str, str]:
    return {str(key): text_of(value) for key, value in (values or {}).items()}


def _names(columns: Sequence[str] | None) -> list[str]:
    return [columns] if isinstance(columns, str) else [str(name) for name in columns or ()]


def _rules(expectations: Mapping[str, str], action: str) -> list[dict[str, Any]]:
    return [
        {"name": str(name), "condition": sql_of(test), "action": action, "at": failures.here()}
        for name, test in expectations.items()
    ]


def _rules_of(function: Function) -> list[dict[str, Any]]:
    return list(getattr(function, "_sluice_rules", ()))


def _rules_on_flow() -> PipelineMistake:
    return PipelineMistake(
        "a flow has no expectations of its own",
        "Give them to create_streaming_table, as expect_all or expect_all_or_drop.",
    )


def _check_declared(rules: Sequence[dict[str, Any]]) -> None:
    """Another decorator may have hidden them from the dataset's."""
    for rule in rules:
        if not any(rule in each.get("rules", ()) for each in declared):
            raise PipelineMistake(
                f"the expectation '{rule['name']}' belongs to no dataset, so it is not checked",
                "Put it right below the dataset's decorator, or use functools.wraps in between.",
            )


def _marked(function: Function, **marks: Any) -> Function:
    """A copy, since one function may serve several datasets."""

    @wraps(function)
    def copy(*arguments: Any, **named: Any) -> Any:
        if current().mode is Mode.SKETCH:
            _check_declared(marks.get("_sluice_rules", ()))
        return function(*arguments, **named)

    vars(copy).update(marks)
    return copy
