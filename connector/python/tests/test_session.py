"""Results and errors of writes."""

import pickle
import traceback
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException, StreamingQueryException
from pyspark.sql import SparkSession
from pyspark.sql.streaming.query import StreamingQuery

import sluice


def test_a_second_call_gives_the_same_session(spark: SparkSession) -> None:
    assert sluice.session() is spark


def test_a_write_has_a_result_unless_it_fails(spark: SparkSession, tmp_path: Path) -> None:
    writer = spark.range(5).write.format("pipeline").mode("append")
    writer.option("expect_or_drop.small", "id < 3").save(str(tmp_path))

    result = sluice.last_result(spark)
    assert (result.rows_in, result.rows_written, result.rows_dropped) == (5, 3, 2)
    assert result.expectations == (sluice.ExpectationResult("small", "drop", 3, 2),)
    assert result.merge is None

    with pytest.raises(sluice.PipelineError, match="positive") as raised:
        writer.option("expect_or_fail.positive", "id > 0").save(str(tmp_path))
    assert raised.value.code == "EXPECTATION_FAILED"
    assert "\tat " not in "".join(traceback.format_exception(raised.value))
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    with pytest.raises(LookupError):
        sluice.last_result(spark)


def test_a_refusal_has_its_code_and_sparks_errors_stay(spark: SparkSession, tmp_path: Path) -> None:
    with pytest.raises(sluice.PipelineError) as raised:
        spark.range(1).write.format("pipeline").option("mergeShema", True).save(str(tmp_path))
    assert raised.value.code == "OPTION_UNKNOWN"
    assert str(raised.value) == f"[OPTION_UNKNOWN] {raised.value.problem} {raised.value.remedy}"

    with pytest.raises(AnalysisException, match="UNRESOLVED_COLUMN"):
        spark.range(1).select("di")


def test_a_stream_has_results_and_errors(spark: SparkSession, tmp_path: Path) -> None:
    def stream(rows: str) -> StreamingQuery:
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / f"in/{len(rows)}.csv").write_text(rows)
        return (
            spark.readStream.schema("id INT")
            .csv(str(tmp_path / "in"))
            .writeStream.format("pipeline")
            .option("expect_or_fail.positive", "id > 0")
            .option("checkpointLocation", str(tmp_path / "checkpoint"))
            .trigger(availableNow=True)
            .start(str(tmp_path / "table"))
        )

    sound = stream("1\n2\n")
    sound.awaitTermination()
    assert sound.exception() is None
    assert sluice.result_of(sound).rows_written == 2
    assert sluice.result_of(sound.recentProgress[0]) == sluice.result_of(sound)

    failing = stream("0\n")
    with pytest.raises(StreamingQueryException) as raised:
        failing.awaitTermination()
    for error in (raised.value, failing.exception()):
        assert isinstance(error, sluice.PipelineError)
        assert error.code == "EXPECTATION_FAILED"
