"""The parts of `dbutils` that pipelines use."""

from __future__ import annotations

from typing import Any, NamedTuple

from sluice_runtime.context import current
from sluice_runtime.failures import PipelineMistake
from sluice_runtime.session import Settings, spark


class FileInfo(NamedTuple):
    path: str
    name: str
    size: int
    modificationTime: int  # noqa: N815 - Databricks' name

    def isDir(self) -> bool:  # noqa: N802
        return self.name.endswith("/")

    def isFile(self) -> bool:  # noqa: N802
        return not self.isDir()


class _Utility:
    title = "dbutils"

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise PipelineMistake(
            f"{self.title}.{name} needs Databricks",
            "Here dbutils has secrets.get, fs.ls and widgets.",
        )


class _Secrets(_Utility):
    title = "dbutils.secrets"

    def get(self, scope: str, key: str) -> str:
        return str(current().host.secret(scope, key))

    def getBytes(self, scope: str, key: str) -> bytes:  # noqa: N802
        return self.get(scope, key).encode()


class _Files(_Utility):
    title = "dbutils.fs"

    def ls(self, dir: str) -> list[FileInfo]:
        """Its paths start as the given one does, so that they are mounted again when read."""
        call = current()
        jvm: Any = spark()._jvm
        folder = jvm.org.apache.hadoop.fs.Path(call.host.located(dir))
        files = folder.getFileSystem(call.session.sessionState().newHadoopConf())
        if not files.exists(folder):
            raise FileNotFoundError(f"No such file or directory: '{dir}'")
        is_file = files.getFileStatus(folder).isFile()
        listed = []
        for status in files.listStatus(folder):
            name = status.getPath().getName() + ("/" if status.isDirectory() else "")
            path = dir if is_file else f"{dir.rstrip('/')}/{name}"
            size = 0 if status.isDirectory() else status.getLen()
            listed.append(FileInfo(path, name, size, status.getModificationTime()))
        return sorted(listed)


class _Widgets(_Utility):
    """A widget's value is the variable of its name."""

    title = "dbutils.widgets"

    def __init__(self) -> None:
        self._defaults: dict[str, str] = {}

    def text(self, name: str, defaultValue: str, *rest: Any, **named: Any) -> None:  # noqa: N803
        self._defaults[name] = defaultValue

    dropdown = combobox = multiselect = text

    def get(self, name: str) -> str:
        default = [self._defaults[name]] if name in self._defaults else []
        return str(Settings().get(name, *default))


class _Library(_Utility):
    title = "dbutils.library"

    def restartPython(self) -> None:  # noqa: N802
        """It follows `%pip`, which has installed nothing."""


class DBUtils(_Utility):
    library = _Library()
    secrets = _Secrets()
    fs = _Files()
    widgets = _Widgets()

    def __init__(self, session: object = None) -> None:
        del session
