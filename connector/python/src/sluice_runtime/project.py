"""Runs a pipeline's files in the surroundings that they have on Databricks."""

from __future__ import annotations

import builtins
import hashlib
import json
import os
import re
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import pyspark
from pyspark import cloudpickle
from pyspark.serializers import CloudPickleSerializer
from pyspark.sql import DataFrame

from sluice_runtime import datasets, dbutils, failures, mounts, pipelines, sinks, writes
from sluice_runtime.context import Call, Mode, current, entered, set_outside
from sluice_runtime.declarations import declared
from sluice_runtime.session import spark

_INSTALLS = re.compile(r"(?m)^[ \t]*[%!][ \t]*pip\b.*$")


def declare(request: dict[str, Any]) -> str:
    """Every declaration with the sketch of its function, and every error."""
    errors = []
    with entered(prepare(request)) as call:
        for file in request["files"]:
            try:
                _run(file, request["roots"])
            except (Exception, SystemExit) as error:
                errors.append(_described(error, {"file": file["shown"], "line": 0}))
        for declaration in declared:
            if "function" in declaration:
                try:
                    declaration["sketch"] = datasets.sketch_of(declaration["function"])
                except Exception as error:
                    errors.append(_described(error, declaration["at"]))
    call.has_ended = True
    texts = [cell["text"] for file in request["files"] for cell in file["cells"]]
    code = share_modules(request["roots"], texts)
    return json.dumps({"declarations": declared, "errors": errors, "code": code})


def prepare(request: dict[str, Any]) -> Call:
    """Gives the call in which the project's modules are imported."""
    call = Call(Mode.IMPORT, current().session, current().host)
    set_outside(call)
    failures.shown_folders.update(request["shown_folders"])
    roots = request["roots"]
    mounts.install(request.get("mounts", {}), roots)
    sys.path[:0] = [root for root in roots if root not in sys.path]
    # For an import inside a UDF, where the workers share this disk.
    spark().sparkContext.environment["PYTHONPATH"] = os.pathsep.join(roots)
    surroundings = {"spark": spark(), "dbutils": dbutils.DBUtils(), "display": _display}
    vars(builtins).update(surroundings)
    vars(pyspark).update(pipelines=pipelines, dbutils=dbutils)
    sdk_runtime = ModuleType("databricks.sdk.runtime")
    vars(sdk_runtime).update(surroundings)
    sys.modules.update(
        {
            "dlt": pipelines,
            "pyspark.pipelines": pipelines,
            "pyspark.dbutils": dbutils,
            sdk_runtime.__name__: sdk_runtime,
        }
    )
    setattr(DataFrame, "display", _display)  # noqa: B010 - it is no method of PySpark's
    _share_before_pickling(roots)
    sinks.remember_data_sources()
    with entered(call):
        writes.install()
    return call


def _share_before_pickling(roots: list[str]) -> None:
    """What is registered is pickled at once, while the files still run."""
    plain: Any = CloudPickleSerializer.dumps
    known = 0

    def dumps(serializer: CloudPickleSerializer, value: Any) -> Any:
        nonlocal known
        if known != len(sys.modules):
            known = len(sys.modules)
            share_modules(roots, [])
        return plain(serializer, value)

    setattr(CloudPickleSerializer, "dumps", dumps)  # noqa: B010


def share_modules(roots: list[str], texts: list[str]) -> str:
    """Sends the project's modules with each UDF, since executors lack them. Gives their hash."""
    digest = hashlib.sha256(json.dumps(texts).encode())
    for _, module in sorted(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file and "site-packages" not in file and any(_is_below(file, root) for root in roots):
            cloudpickle.register_pickle_by_value(module)
            digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def _is_below(file: str, root: str) -> bool:
    return file.startswith(root + os.sep) and os.path.isfile(file)


def _described(error: BaseException, otherwise: dict[str, Any]) -> dict[str, Any]:
    described = failures.describe(error)
    return {**described, "at": described["at"] or otherwise}


def _display(*values: Any, **named: Any) -> None:
    """As in a pipeline on Databricks, it shows nothing."""


def _run(file: dict[str, Any], roots: list[str]) -> None:
    """Runs it once, also if another file imports it."""
    path = file["path"]
    modules = [module for module in sys.modules.values() if isinstance(module, ModuleType)]
    if any(vars(module).get("__file__") == path for module in modules):
        return
    names = [name for root in roots if (name := _import_name(path, root))]
    module = ModuleType(names[0] if names else Path(path).stem)
    module.__file__ = path
    module.__package__ = module.__name__.rpartition(".")[0]
    for name in names:
        sys.modules.setdefault(name, module)
    if not names:
        # A dataclass looks its module up.
        module.__name__ = f"sluice_source_{len(sys.modules)}"
        sys.modules[module.__name__] = module
    for cell in file["cells"]:
        text = "\n" * (cell["line"] - 1) + _INSTALLS.sub("", cell["text"])
        exec(compile(text, path, "exec", dont_inherit=True), vars(module))


def _import_name(path: str, root: str) -> str | None:
    """The name under which an import from that root would find the file."""
    if not path.endswith(".py") or not _is_below(path, root):
        return None
    parts = Path(path).relative_to(root).with_suffix("").parts
    first = PathFinder.find_spec(parts[0], [each for each in sys.path if each != root])
    is_taken = parts[0] in sys.stdlib_module_names or (first is not None and first.origin)
    if is_taken or not all(part.isidentifier() for part in parts) or parts[-1] == "__init__":
        return None
    name = ".".join(parts)
    return None if name in sys.modules else name
