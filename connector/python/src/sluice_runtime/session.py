"""The `spark` that a pipeline's code sees: one object, which is each thread's own JVM session."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any

from pyspark import SparkContext
from pyspark.errors.exceptions.captured import install_exception_handler
from pyspark.logger import PySparkLogger
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.classic.dataframe import DataFrame as ClassicFrame
from pyspark.sql.conf import RuntimeConfig
from pyspark.sql.functions import builtin
from pyspark.sql.profiler import AccumulatorProfilerCollector
from pyspark.sql.sql_formatter import SQLStringFormatter
from pyspark.sql.types import ArrayType, DataType, DoubleType, FloatType, StructType

from sluice_runtime import declarations, reads, writes
from sluice_runtime.context import Call, Mode, current, outside, set_outside
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.frames import TRANSFORMATIONS, VIEW_METHODS, Deferred, as_now, frame

# What `from pyspark.sql.functions import *` gives in older versions of Spark.
_ONCE_EXPORTED = (
    "countDistinct sumDistinct approxCountDistinct toDegrees toRadians bitwiseNOT shiftLeft"
    " shiftRight shiftRightUnsigned Column ArrayType DataType StringType StructType"
)
_NOT_GIVEN: Any = object()
_installed: list[PipelineSession] = []


def spark() -> PipelineSession:
    return _installed[0]


class Settings:
    """`spark.conf`: what the code has set, the pipeline's variables, and then Spark's settings."""

    def get(self, key: str, default: Any = _NOT_GIVEN) -> Any:
        call = current()
        for value in (call.settings.get(key), outside().settings.get(key), call.host.variable(key)):
            if value is not None:
                return value
        value = call.session.conf().getOption(key)
        if value.isDefined():
            return value.get()
        if default is _NOT_GIVEN:
            raise PipelineMistake(
                f"spark.conf.get: '{key}' has no value",
                f"Give --var {key}=VALUE, or add it to the pipeline's configuration.",
            )
        return default

    def set(self, key: str, value: object) -> None:
        call = current()
        call.settings[key] = reads.text_of(value)
        if call.mode is not Mode.SKETCH:
            call.session.conf().set(key, call.settings[key])

    def __getattr__(self, name: str) -> Any:
        return getattr(RuntimeConfig(current().session.conf()), name)


class PipelineSession(SparkSession):
    def __init__(self, context: SparkContext) -> None:
        self._sc = context
        self._jsc = context._jsc
        self._jvm = context._jvm
        self._profiler_collector = AccumulatorProfilerCollector()

    @property
    def _jsparkSession(self) -> Any:  # noqa: N802
        return current().session

    @property
    def conf(self) -> Any:
        return Settings()

    @property
    def catalog(self) -> Any:
        from pyspark.sql.catalog import Catalog

        return Catalog(self)

    @property
    def read(self) -> Any:
        return reads.Reader(self, is_stream=False)

    @property
    def readStream(self) -> Any:  # noqa: N802
        return reads.Reader(self, is_stream=True)

    def table(self, tableName: str) -> DataFrame:  # noqa: N803
        return reads.Reader(self, is_stream=False).table(tableName)

    def sql(self, sqlQuery: str, args: Any = None, **kwargs: Any) -> DataFrame:  # noqa: N803
        call = current()
        text = SQLStringFormatter(self).format(sqlQuery, **kwargs) if kwargs else sqlQuery

        def run(statement: str) -> DataFrame:
            return SparkSession.sql(self, statement, args)

        if call.host.isQuery(text):
            return reads.query(text, run, has_arguments=bool(args))
        if call.mode is Mode.IMPORT:
            declarations.declare("statement", text=text)
        elif call.is_repeated:
            raise PipelineMistake(
                "a dataset's function cannot run a command, since it is called several times",
                "Give spark.sql a query. Make a view with createOrReplaceTempView.",
            )
        else:
            return run(writes.located_sql(text))
        return frame(lambda: run("SELECT 1 LIMIT 0"))

    def range(self, *arguments: Any, **named: Any) -> DataFrame:
        return frame(lambda: SparkSession.range(self, *arguments, **named))

    def createDataFrame(self, data: Any, *rest: Any, **named: Any) -> DataFrame:  # noqa: N802
        # It may be built several times.
        rows = list(data) if hasattr(data, "__next__") else as_now(data)
        schema = rest[0] if rest else named.get("schema")
        if isinstance(rows, list) and isinstance(schema, str | StructType):
            kind = DataType.fromDDL(schema) if isinstance(schema, str) else schema
            rows = [_with_floats(row, kind) for row in rows]
        return frame(lambda: SparkSession.createDataFrame(self, rows, *rest, **named))

    def stop(self) -> None:
        raise PipelineMistake("a pipeline cannot stop its Spark session", "Remove the call.")


def install(context: SparkContext, runner: Any, java_session: Any) -> None:
    """Makes it the session that every way of getting one gives."""
    set_outside(Call(Mode.IMPORT, java_session, None))
    session = PipelineSession(context)
    _installed[:] = [session]
    install_exception_handler()
    # They would print each of Spark's errors as JSON, which the runner reports itself.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        PySparkLogger.getLogger(name).disabled = True
    SparkSession._instantiatedSession = SparkSession._activeSession = session
    _replace(SparkSession, "getActiveSession", staticmethod(lambda: session))
    _replace(SparkSession.Builder, "getOrCreate", _built_session)
    for method in VIEW_METHODS:
        _replace(ClassicFrame, method, _keeping_view(getattr(ClassicFrame, method)))
    for method in TRANSFORMATIONS:
        _replace(DataFrame, method, _deferring(method))
    _replace(functions, "broadcast", _broadcast)
    older = [name for name in _ONCE_EXPORTED.split() if hasattr(functions, name)]
    _replace(functions, "__all__", [*functions.__all__, *older])
    _use_dialect(runner)


def _with_floats(value: Any, kind: DataType) -> Any:
    """Spark Connect, on which pipelines run elsewhere, takes an int where a float is declared."""
    if isinstance(kind, FloatType | DoubleType) and type(value) is int:
        return float(value)
    if isinstance(kind, ArrayType) and isinstance(value, list):
        return [_with_floats(item, kind.elementType) for item in value]
    if isinstance(kind, StructType) and isinstance(value, dict):
        return {each.name: _with_floats(value.get(each.name), each.dataType) for each in kind}
    if isinstance(kind, StructType) and isinstance(value, list | tuple) and len(value) == len(kind):
        return tuple(map(_with_floats, value, (each.dataType for each in kind)))
    return value


def _replace(owner: object, name: str, value: object) -> None:
    setattr(owner, name, value)


def _built_session(builder: SparkSession.Builder) -> SparkSession:
    for key, value in builder._options.items():
        if current().session.conf().isModifiable(key):
            Settings().set(key, value)
    return spark()


def _keeping_view(register: Callable[[DataFrame, str], None]) -> Callable[[DataFrame, str], None]:
    def keep(rows: DataFrame, name: str) -> None:
        current().views[name.lower()] = rows
        if not current().is_repeated:
            register(rows, name)

    return keep


def _deferring(method: str) -> Callable[..., Any]:
    """For a call through the class, as in `reduce(DataFrame.union, frames)`."""
    plain = getattr(DataFrame, method)

    @wraps(plain)
    def call(self: DataFrame, *arguments: Any, **named: Any) -> Any:
        if isinstance(self, Deferred):
            return getattr(self, method)(*arguments, **named)
        return plain(self, *arguments, **named)

    return call


def _broadcast(df: DataFrame) -> DataFrame:
    return df.hint("broadcast") if isinstance(df, Deferred) else builtin.broadcast(df)


def _use_dialect(runner: Any) -> None:
    """SQL in a string means what it does on Databricks."""

    def expr(str: str) -> Column:
        return Column(runner.column(str))

    def select_expr(rows: DataFrame, *texts: Any) -> DataFrame:
        listed = texts[0] if len(texts) == 1 and isinstance(texts[0], list) else texts
        return rows.select(*map(expr, listed))

    plain_filter = ClassicFrame.filter

    def where(rows: ClassicFrame, condition: Column | str) -> DataFrame:
        return plain_filter(rows, expr(condition) if isinstance(condition, str) else condition)

    _replace(functions, "expr", expr)
    _replace(ClassicFrame, "selectExpr", select_expr)
    _replace(ClassicFrame, "filter", where)
