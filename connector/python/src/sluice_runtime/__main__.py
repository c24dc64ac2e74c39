"""Attaches to the JVM that started this process. The argument is that JVM's version of Spark."""

import os
import signal
import sys
import threading

NO_PYSPARK = 78


def end_with_parent() -> None:
    """The JVM holds the other end of standard input for as long as it needs this process."""
    parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def wait() -> None:
        os.read(parent, 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def has_pyspark(spark_version: str) -> bool:
    try:
        import pyspark
    except ImportError:
        return False
    return pyspark.__version__.split(".")[:2] == spark_version.split(".")[:2]


def main() -> None:
    # Ctrl-C reaches the JVM too, which completes its commits first.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()
    if not has_pyspark(sys.argv.pop()):
        sys.exit(NO_PYSPARK)
    from sluice_runtime.server import serve

    serve()


main()
