"""The manual's Python, which the Java tests pass over."""

import re
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

CHECKOUT = Path(__file__).resolve().parents[3]
BLOCK = re.compile(r"^```python( no-run)?\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_every_block_compiles() -> None:
    for page in (CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")):
        for _, code in BLOCK.findall(page.read_text()):
            compile(code, page, "exec")


def test_the_packages_page_runs(spark: SparkSession, tmp_path: Path) -> None:
    names: dict[str, Any] = {}
    for no_run, code in BLOCK.findall((CHECKOUT / "docs/python-package.md").read_text()):
        if not no_run:
            exec(code.replace('"numbers"', repr(str(tmp_path))), names)

    assert names["spark"] is spark
    assert (tmp_path / "_delta_log").is_dir()
