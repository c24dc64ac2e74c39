"""A Spark session with Sluice and Delta."""

from __future__ import annotations

import os
import sys
from typing import Any

from py4j.java_gateway import JavaClass
from pyspark import SparkContext
from pyspark.sql import SparkSession

from sluice import _errors
from sluice._errors import PipelineError
from sluice._files import jars


def session(builder: SparkSession.Builder | None = None) -> SparkSession:
    """Starts Spark with the wheel's jars and the builder's settings, or gives the running one."""
    builder = builder or SparkSession.builder
    is_running = SparkContext._gateway is not None or "PYSPARK_GATEWAY_PORT" in os.environ
    if not is_running:
        # UDFs and pipelines then get this environment, also if it was never activated.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder = builder.config("spark.jars", _with_own(builder._options.get("spark.jars") or ""))
    spark = builder.getOrCreate()
    java_class(spark, "io.sluice.Sluice")
    return spark


def _with_own(given: str) -> str:
    """A Delta among the user's jars takes the place of the wheel's."""
    theirs = [jar for jar in given.split(",") if jar]
    has_delta = any(os.path.basename(jar).startswith("delta-spark") for jar in theirs)
    own = jars()[:1] if has_delta else jars()
    return ",".join(dict.fromkeys([*theirs, *(jar.as_uri() for jar in own)]))


def java_class(spark: SparkSession, name: str) -> Any:
    """From the first use of one on, Sluice's exceptions are Python's."""
    if not isinstance(getattr(spark, "_sc", None), SparkContext):
        raise PipelineError(
            "UNSUPPORTED",
            "This needs Spark's JVM, which a client of Spark Connect lacks.",
            'Use format("pipeline") and the setting spark.pipeline.last_result.',
        )
    found = getattr(spark._jvm, name)
    if not isinstance(found, JavaClass):
        raise PipelineError(
            "UNSUPPORTED",
            "Spark was started without Sluice's jar, and cannot take it now.",
            "Restart Python and call sluice.session() first, or give sluice.jars() to --jars.",
        )
    _errors.install()
    return found
