"""Lakehouse Plumber's Python, called as the code that Plumber generates calls it."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from pyspark.sql import DataFrame, functions

from sluice_runtime import datasets, pipelines, reads, sinks, traces, user_code
from sluice_runtime.context import Mode, current
from sluice_runtime.frames import Lineage, frame
from sluice_runtime.session import spark

Request = dict[str, Any]

_packages: dict[str, str] = {}
"""For each folder with a module that an action names, the package that stands for it."""


def bind(request: Request) -> str:
    with user_code.importing():
        member = _handler(request) if request["kind"] == "foreachbatch" else _member(request)
        if request["kind"] == "data_source":
            spark().dataSource.register(member)
            return user_code.bound(member, format=member.name())
    if request["kind"] == "foreachbatch":
        return user_code.bound(member)
    if request["kind"] == "custom":
        options = {key: reads.text_of(value) for key, value in _parameters(request).items()}
        return user_code.bound(sinks.data_source_handler(member, options))
    if request["kind"] == "snapshot":
        snapshots = partial(member, **_parameters(request))
        return user_code.bound(snapshots, sketch=datasets.sketch(lambda: _first(snapshots)))
    view = partial(_view, member, request)
    return user_code.bound(view, sketch=datasets.sketch(view))


def _parameters(request: Request) -> Request:
    """A new copy, since the function may change it."""
    return dict(user_code.revealed(request["parameters"]))


def _first(snapshots: Callable[[Any], Any]) -> Any:
    """What it reads for a later version counts too."""
    with traces.removed(snapshots):
        snapshots(None)
        return snapshots(1)


def _view(function: Callable[..., Any], request: Request) -> DataFrame:
    def input_at(index: int, streams: bool) -> DataFrame:
        return frame(lambda: user_code.input_at(index), lambda: Lineage(streams=streams))

    inputs = [input_at(index, streams) for index, streams in enumerate(request["inputs"])]
    given = inputs if len(inputs) < 2 else [inputs]
    with traces.removed(function):
        result = function(*given, spark(), _parameters(request))
    return user_code.frame_from(result, request["member"])


def _member(request: Request) -> Any:
    path = Path(request["file"])
    folder = str(path.parent)
    if not _packages:
        sys.meta_path.insert(0, _Finder())
    # A name of its own, since a project may well have a folder "code" or a file "types.py".
    package = _packages.setdefault(folder, f"sluice_folder_{len(_packages)}")
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [folder]
    _prefer(folder)
    return getattr(import_module(f"{package}.{path.stem}"), request["member"])


def _prefer(folder: str) -> None:
    """A module imports those beside it by their bare names, which another folder may use too."""
    others = [other for other in _packages if other != folder]
    sys.path[:] = [entry for entry in sys.path if entry not in _packages or entry == os.getcwd()]
    sys.path += [folder, *others]
    user_code.folders.append(folder)
    for name, module in list(sys.modules.items()):
        top = os.path.join(folder, name.partition(".")[0])
        file = str(vars(module).get("__file__")) if isinstance(module, ModuleType) else ""
        is_others = file.startswith(tuple(os.path.join(o, os.path.basename(top)) for o in others))
        if is_others and (os.path.isdir(top) or os.path.isfile(top + ".py")):
            del sys.modules[name]


def _handler(request: Request) -> Any:
    """The text is the body of a function."""
    text = "\n" * max(request["line"] - 1, 0) + _rewritten(request["body"])
    whole = ast.parse("def handle(df, batch_id): pass")
    function: Any = whole.body[0]
    function.body = ast.parse(text, request["file"]).body or function.body
    names: Request = {"dp": pipelines, "F": functions, "DataFrame": DataFrame}
    exec(user_code.compiled(whole, request["file"], "exec"), names)
    return names["handle"]


def _rewritten(text: str) -> str:
    rewritten = str(current().host.rewritten(text))
    if current().mode is not Mode.LIVE:
        user_code.texts.append(rewritten)
    return rewritten


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Never from a cache, which would hold another environment's tokens, and its secrets."""
        text = _rewritten(decode_source(self.get_data(self.path)))
        return user_code.compiled(ast.parse(text, self.path), self.path, "exec")


class _Finder(MetaPathFinder):
    """Puts the tokens into the project's own modules."""

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname in sys.builtin_module_names:
            return None
        spec = PathFinder.find_spec(fullname, path)
        file = spec.origin or "" if spec else ""
        is_own = file.startswith(tuple(folder + os.sep for folder in user_code.folders))
        if not (spec and is_own and file.endswith(".py") and "site-packages" not in file):
            return None
        spec.loader = _Loader(fullname, file)
        return spec
