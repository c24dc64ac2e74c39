"""The `sluice` command, which is bin/sluice on the installed PySpark."""

import hashlib
import os
import signal
import sys
from pathlib import Path

from sluice._files import HOME, PYSPARK_JARS

# It is sourced, so that $0 is this command, which Sluice names in its suggestions.
_LAUNCH = 'launcher=$1 pyspark_jars=$2 package_cache=$3; shift 3; source "$launcher"'


def main() -> None:
    if not PYSPARK_JARS.is_dir():
        sys.exit(f"sluice: {PYSPARK_JARS} is missing. Install the whole package pyspark.")
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    # Spark would give its workers the PySpark of that distribution.
    os.environ.pop("SPARK_HOME", None)
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = caches / "sluice/packages" / hashlib.sha256(bytes(HOME)).hexdigest()[:16]
    places = map(str, (HOME / "bin/sluice", PYSPARK_JARS, cache))
    try:
        # Python ignores it, and its successor would too.
        if hasattr(signal, "SIGPIPE"):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp("bash", ["bash", "-c", _LAUNCH, sys.argv[0], *places, *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"sluice: the command needs Bash, which does not start: {error.strerror}.")
