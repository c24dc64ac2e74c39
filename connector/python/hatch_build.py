"""Puts what `mvn package` has built into the wheel, laid out as an unpacked release."""

import os
import re
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

CHECKOUT = Path(__file__).resolve().parents[2]
TARGET = CHECKOUT / "connector/target"
LAUNCHER = ("bin/sluice", "bin/class-archive.sh", "bin/fetch-jars", "config/spark-jvm.args")


def version() -> str:
    return str(re.findall("<version>([^<]+)", (CHECKOUT / "pom.xml").read_text())[0])


def built(name: str) -> Path:
    if not (TARGET / name).is_file():
        raise SystemExit(f"{TARGET / name} is missing. Run 'mvn package -DskipTests' first.")
    return TARGET / name


def delta_jars() -> list[Path]:
    jars = map(Path, built("spark.classpath").read_text().strip().split(os.pathsep))
    return [jar for jar in jars if jar.name.startswith("delta-")]


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        # Delta's jar serves one minor version of Spark, which is in its name.
        names = " ".join(jar.name for jar in delta_jars())
        spark = re.findall(r"delta-spark_(\d+\.\d+)_", names)[0]
        metadata["version"] = version().replace("-SNAPSHOT", ".dev0")
        metadata["dependencies"] = [f"pyspark=={spark}.*"]


class Files(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, variant: str, build_data: dict[str, Any]) -> None:
        jar = built(f"sluice_2.13-{version()}.jar")
        places = {
            jar: f"lib/{jar.name}",
            **{each: f"lib/spark/{each.name}" for each in delta_jars()},
            **{CHECKOUT / name: name for name in (*LAUNCHER, "LICENSE")},
            CHECKOUT / "connector/src/main/resources/META-INF/NOTICE": "NOTICE",
        }
        for file, place in places.items():
            build_data["force_include"][str(file)] = f"sluice/_home/{place}"
