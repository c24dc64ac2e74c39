"""Attaches to the JVM that started this process. The argument is that JVM's version of Spark."""

import contextlib
import glob
import os
import signal
import sys
import threading
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

NO_PYSPARK = 78
HAS_PYSPARK = "sluice: PySpark was found"
OLDEST_PYTHON = (3, 10)


def end_with_parent() -> None:
    """The JVM holds the other end of standard input for as long as it needs this process."""
    parent = os.dup(0)
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    if sys.platform == "win32":
        threading.Thread(target=lambda: (os.read(parent, 1), os._exit(0)), daemon=True).start()
        return
    # A group of its own, which holds what the user's code starts, and which Ctrl-C does not reach.
    with contextlib.suppress(PermissionError):
        os.setsid()
    # A thread could not do this while the user's code holds the interpreter's lock.
    if os.fork() == 0:
        for output in (1, 2):
            os.dup2(nothing, output)
        os.read(parent, 1)
        os.killpg(0, signal.SIGKILL)


def pyspark_version() -> str:
    """Without an import of the package, since the start of Spark waits for this."""
    if find_spec("pyspark") is None and "SPARK_HOME" in os.environ:
        libraries = os.path.join(glob.escape(os.environ["SPARK_HOME"]), "python", "lib", "*.zip")
        sys.path.extend(glob.glob(libraries))
    package = find_spec("pyspark")
    if package is None or find_spec("py4j") is None:
        return ""
    spec = PathFinder.find_spec("version", package.submodule_search_locations or [])
    if spec is None or spec.loader is None:
        return ""
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return str(module.__version__)


def main() -> None:
    # Ctrl-C is for the JVM, which completes its commits first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()
    spark = sys.argv.pop().split(".")[:2]
    if sys.version_info < OLDEST_PYTHON or pyspark_version().split(".")[:2] != spark:
        sys.exit(NO_PYSPARK)
    print(HAS_PYSPARK)
    from sluice_runtime.server import serve

    serve()


main()
