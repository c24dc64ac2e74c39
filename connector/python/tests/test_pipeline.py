"""A pipeline that is run as from a notebook."""

import os
import signal
import threading
import time
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

import sluice

SOURCE = """\
import os, time, dlt
open("pid", "w").write(str(os.getpid()))

@dlt.table
def numbers():
    return spark.range(int(spark.conf.get("count")))

@dlt.view
def broken():
    return spark.range(1).select("di")

@dlt.view
def hangs():
    if spark.range(1).columns == ["id"]:
        open("hanging", "w").close()
        time.sleep(600)
    return spark.range(1)
"""


def test_it_runs_fails_stops_and_closes(spark: SparkSession, tmp_path: Path) -> None:
    (tmp_path / "main.py").write_text(SOURCE)

    def interrupt() -> None:
        while not (tmp_path / "hanging").exists():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    with sluice.Pipeline.load(spark, tmp_path, variables={"count": "3"}) as pipeline:
        assert sorted(pipeline.nodes) == ["broken", "hangs", "numbers"]
        columns = pipeline.plan("numbers")[0].columns
        assert columns is not None and columns.names == ["id"]

        result = pipeline.run(["numbers", "broken"], check=False)
        assert not result.succeeded
        assert [result.nodes[name].status for name in ("numbers", "broken")] == ["done", "failed"]
        assert result.nodes["numbers"].writes[0].rows_written == 3
        assert pipeline.sql("SELECT sum(id) FROM numbers").collect()[0][0] == 3

        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            pipeline.run("hangs")

        with pytest.raises(sluice.PipelineError, match=r"main\.py:10: node 'broken'") as raised:
            pipeline.run("broken")
        assert raised.value.code == "PYTHON_FAILED"
    with pytest.raises(ProcessLookupError):
        for _ in range(100):
            os.kill(int((tmp_path / "pid").read_text()), 0)
            time.sleep(0.05)


def test_a_wrong_definition_lists_its_problems(spark: SparkSession, tmp_path: Path) -> None:
    (tmp_path / "pipeline.yaml").write_text("name: p\nnodes:\n  - name: a\n    sorce: {}\n")

    with pytest.raises(sluice.DefinitionError, match=r"pipeline\.yaml:4: \[") as raised:
        sluice.Pipeline.load(spark, tmp_path)

    assert any(each.line == 4 and "sorce" in each.description for each in raised.value.problems)
