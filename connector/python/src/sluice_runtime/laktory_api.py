"""Stands in for the part of the package `laktory` that users' extensions import."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from pyspark.sql import Column, DataFrame

from sluice_runtime.session import spark


@dataclass
class LaktoryContext:
    node: Any = None
    pipeline: Any = None
    sink: Any = None
    source: Any = None


class Keys(dict[str, Any]):
    """A part of the YAML, whose keys are attributes too. One that is not written is None."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.get(name)


def keys_of(value: Any) -> Any:
    if isinstance(value, dict):
        return Keys({key: keys_of(item) for key, item in value.items()})
    return [keys_of(item) for item in value] if isinstance(value, list) else value


def install() -> None:
    """The real package wins. A project's folder of that name is not it."""
    real = find_spec("laktory")
    if real is not None and real.origin:
        import_module("laktory")
        return
    api = {
        "register_anyframe_namespace": _registering("DataFrame", "LazyFrame"),
        "register_dataframe_namespace": _registering("DataFrame"),
        "register_lazyframe_namespace": _registering("LazyFrame"),
        "register_expr_namespace": _registering("Expr"),
        "register_spark_dataframe_namespace": _registering(DataFrame),
        "register_spark_column_namespace": _registering(Column),
    }
    _module("laktory", get_spark_session=spark, get_logger=logging.getLogger)
    _module("laktory.api", **api)
    _module("laktory.api.namespace", **api)
    _module("laktory.models", LaktoryContext=LaktoryContext)
    _module("laktory.models.laktorycontext", LaktoryContext=LaktoryContext)
    _module("laktory.typing", AnyFrame=Any)
    if find_spec("narwhals"):
        _registering("LazyFrame")("laktory")(_FrameMethods)


def _module(name: str, **members: Any) -> None:
    def lacking(member: str) -> Any:
        raise AttributeError(f"{name}.{member} needs the package laktory, which is not installed")

    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members, __path__=[], __getattr__=lacking)
    parent, _, own = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], own, module)


def _registering(*owners: type | str) -> Callable[[str], Callable[[type], type]]:
    """A text names a class of Narwhals, which a native pipeline need not have."""

    def named(name: str) -> Callable[[type], type]:
        def register(namespace: type) -> type:
            for owner in owners:
                kind = getattr(import_module("narwhals"), owner) if type(owner) is str else owner
                setattr(kind, name, _Namespace(namespace))
            return namespace

        return register

    return named


@dataclass
class _Namespace:
    kind: type

    def __get__(self, owner: object, owners_class: type) -> Any:
        return self.kind if owner is None else self.kind(owner)


@dataclass
class _FrameMethods:
    rows: Any

    def groupby_and_agg(self, groupby_columns: Any = None, agg_expressions: Any = ()) -> Any:
        if not groupby_columns:
            return self.rows.select(agg_expressions)
        return self.rows.group_by(groupby_columns).agg(agg_expressions)

    def union(self, others: Any) -> Any:
        frames = [self.rows, *(others if isinstance(others, list) else [others])]
        united = reduce(lambda a, b: a.unionByName(b), (each.to_native() for each in frames))
        return import_module("narwhals").from_native(united)
