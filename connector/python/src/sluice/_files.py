"""The launcher and the jars that the wheel holds."""

from pathlib import Path

import pyspark

from sluice._errors import PipelineError

HOME = Path(__file__).resolve().parent / "_home"
PYSPARK_JARS = Path(pyspark.__file__).resolve().parent / "jars"


def jars() -> list[Path]:
    """Sluice's jar and then Delta's, as for `spark-submit --jars`."""
    found = [*HOME.glob("lib/*.jar"), *sorted(HOME.glob("lib/spark/*.jar"))]
    if not found:
        raise PipelineError(
            "DELTA_MISSING", f"{HOME} holds no jars.", "Build the wheel, and install that."
        )
    return found
