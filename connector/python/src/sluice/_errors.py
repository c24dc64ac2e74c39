"""Sluice's exceptions as Python's, in place of Py4J's with their Java traces."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark import SparkContext
from pyspark.errors import PySparkException, StreamingQueryException
from pyspark.errors.exceptions import captured
from pyspark.sql.streaming.query import StreamingQuery


class PipelineError(PySparkException):
    """A refusal or failure that says what happened, where, and how to get past it."""

    def __init__(self, code: str, problem: str, remedy: str) -> None:
        super().__init__(f"[{code}] {problem} {remedy}")
        self.args = (code, problem, remedy)
        self.code = code
        """Stable, such as `EXPECTATION_FAILED`. The wording of the others may change."""
        self.problem = problem
        self.remedy = remedy
        self.java_exception: Any = None
        """What the JVM threw, with its trace and its causes."""

    def __str__(self) -> str:
        return f"[{self.code}] {self.problem} {self.remedy}"

    def getCondition(self) -> str:  # noqa: N802 - PySpark's name
        return self.code

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """Without the JVM's object, which cannot leave this process."""
        return type(self), self.args


class StreamError(PipelineError, StreamingQueryException):
    """Of a stream, so that a handler of PySpark's exception still gets it."""


@dataclass(frozen=True)
class Problem:
    """One error of a definition. Line 0 stands for the file as a whole."""

    file: str
    line: int
    code: str
    description: str
    remedy: str

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: [{self.code}] {self.description}. {self.remedy}"


class DefinitionError(PipelineError):
    """Everything that is wrong with a pipeline's definition. Its code is the first problem's."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(problems[0].code, f"{problems[0].description}.", problems[0].remedy)
        self.problems = tuple(problems)
        self.args = (self.problems,)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


def error_in(thrown: Any) -> PipelineError | None:
    """Sluice's own among the causes: Spark wraps what a task or a stream throws."""
    name = thrown.getClass().getName()
    error: PipelineError
    if name == "io.sluice.error.DefinitionException":
        error = DefinitionError([_problem_of(each) for each in thrown.problems()])
    else:
        jvm: Any = SparkContext._jvm
        own = getattr(jvm, "io.sluice.error.PipelineException").find(thrown).orElse(None)
        if own is None:
            return None
        kind = StreamError if name.endswith(".StreamingQueryException") else PipelineError
        error = kind(own.code().name(), own.problem(), own.remedy())
    error.java_exception = thrown
    return error


def _problem_of(java: Any) -> Problem:
    return Problem(java.file(), java.line(), java.code().name(), java.description(), java.remedy())


@functools.cache
def install() -> None:
    """Every other exception stays as PySpark raises it."""
    convert = captured.convert_exception
    exception_of = StreamingQuery.exception

    def convert_own(thrown: Any) -> Any:
        return error_in(thrown) or convert(thrown)

    @functools.wraps(exception_of)
    def exception(query: StreamingQuery) -> Any:
        thrown = query._jsq.exception()
        return (error_in(thrown.get()) or exception_of(query)) if thrown.isDefined() else None

    captured.convert_exception = convert_own  # type: ignore[assignment]
    StreamingQuery.exception = exception  # type: ignore[assignment, method-assign]
