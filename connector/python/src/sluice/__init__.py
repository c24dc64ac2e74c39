"""Sluice for PySpark. A write itself needs no import: it is `df.write.format("pipeline")`."""

from sluice._errors import DefinitionError, PipelineError, Problem
from sluice._files import jars
from sluice._pipeline import NodeOutcome, NodePlan, Pipeline, RunResult
from sluice._results import ExpectationResult, MergeResult, WriteResult, last_result, result_of
from sluice._session import session

__all__ = [
    "DefinitionError",
    "ExpectationResult",
    "MergeResult",
    "NodeOutcome",
    "NodePlan",
    "Pipeline",
    "PipelineError",
    "Problem",
    "RunResult",
    "WriteResult",
    "jars",
    "last_result",
    "result_of",
    "session",
]
