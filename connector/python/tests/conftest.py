"""Every test tries the wheel, built from the packaged jar and installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

PACKAGE = Path(__file__).resolve().parents[1]
# These JVMs end before the optimizing compiler would pay.
QUICK = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC"
FOLDER = pytest.StashKey[Path]()


def pytest_sessionstart(session: pytest.Session) -> None:
    """Before the tests' modules import the package."""
    folder = Path(tempfile.mkdtemp(prefix="sluice wheel "))
    session.config.add_cleanup(lambda: shutil.rmtree(folder))
    session.config.stash[FOLDER] = folder
    environment = folder / "venv"

    def module(python: object, *arguments: object) -> None:
        subprocess.run([str(word) for word in (python, "-m", *arguments)], check=True)

    module(sys.executable, "build", "--wheel", "--no-isolation", "--outdir", folder, PACKAGE)
    module(sys.executable, "venv", "--system-site-packages", "--without-pip", environment)
    module(environment / "bin/python", "pip", "install", "-q", "--no-index", *folder.glob("*.whl"))
    sys.path.insert(0, str(next(environment.glob("lib/*/site-packages"))))
    shutil.copytree(
        PACKAGE.parents[1] / "examples",
        folder / "examples",
        ignore=shutil.ignore_patterns(".sluice", "target", "flights"),
    )
    for variable in ("PYSPARK_PYTHON", "SPARK_HOME"):
        os.environ.pop(variable, None)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SLUICE_JAVA_OPTS=QUICK, SLUICE_NO_ARCHIVE="1")


@pytest.fixture(scope="session")
def outside(pytestconfig: pytest.Config) -> Path:
    """Holds the wheel, `venv` and a copy of `examples`."""
    return pytestconfig.stash[FOLDER]


@pytest.fixture(scope="session", autouse=True)
def shop_run(outside: Path) -> Iterator[subprocess.Popen[str]]:
    """The installed command, which runs beside the other tests to save their time."""
    command = [str(outside / "venv/bin/sluice"), "run", "examples/python", "--format", "json"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=outside, stdout=pipe, stderr=pipe, text=True) as process:
        yield process
        process.kill()


@pytest.fixture(scope="session")
def spark(outside: Path) -> Iterator[SparkSession]:
    import sluice

    settings = {
        "spark.driver.extraJavaOptions": QUICK,
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.warehouse.dir": str(outside / "warehouse"),
    }
    session = sluice.session(SparkSession.builder.master("local[2]").config(map=dict(settings)))
    yield session
    session.stop()
