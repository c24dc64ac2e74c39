"""What the wheel holds, and its command."""

import json
import subprocess
from pathlib import Path
from zipfile import ZipFile

from pyspark.sql import SparkSession

import sluice


def test_it_installs_one_package_with_types(outside: Path) -> None:
    with ZipFile(next(outside.glob("*.whl"))) as wheel:
        names = wheel.namelist()

    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"sluice"}
    assert "sluice/py.typed" in names
    assert all(jar.is_relative_to(outside.resolve()) for jar in sluice.jars())


def test_its_command_runs_the_shop(
    shop_run: subprocess.Popen[str], spark: SparkSession, outside: Path
) -> None:
    out, err = shop_run.communicate(timeout=600)

    assert shop_run.returncode == 0, err
    assert len(json.loads(out)["nodes"]) >= 4
    sales = spark.read.format("delta").load(
        f"{outside}/examples/python/.sluice/tables/sales_by_city"
    )
    rows = sorted(f"{row.city} {row.orders} {row.revenue}" for row in sales.collect())
    assert rows == ["Lisbon 3 77.90", "Turin 2 25.00"]
    assert not list(outside.glob("examples/**/__pycache__"))
