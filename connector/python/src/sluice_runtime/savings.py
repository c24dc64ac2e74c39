"""Spares calls to the JVM, and imports, that PySpark would make and a pipeline does not need."""

import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from py4j.java_gateway import JavaClass, JavaMember, JVMView
from pyspark.errors import utils

TEST_UTILITIES = "pyspark.testing.utils"


def defer_test_utilities() -> None:
    """PySpark asks them whether NumPy is installed, and they import pandas and much more."""

    def real(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(TEST_UTILITIES) is stand_in:
            del sys.modules[TEST_UTILITIES]
        return getattr(import_module(TEST_UTILITIES), name)

    stand_in = ModuleType(TEST_UTILITIES)
    vars(stand_in).update(have_numpy=find_spec("numpy") is not None, __getattr__=real)
    sys.modules.setdefault(TEST_UTILITIES, stand_in)


def reduce_calls() -> None:
    _remember(JVMView, JavaClass)
    _remember(JavaClass, JavaMember)
    # It tells the JVM the line of each operation, in about ten calls, and imports IPython.
    vars(utils).update(_enable_debugging_cache=False)


def _remember(owner: Any, kind: type) -> None:
    """Py4J asks the JVM what a name is each time, though a class or a method stays one."""
    find = owner.__getattr__

    def find_once(self: object, name: str) -> object:
        found = find(self, name)
        if type(found) is kind:
            vars(self)[name] = found
        return found

    owner.__getattr__ = find_once
