"""Lets Python's own files follow `--mount`: `open`, `os`, `pathlib`, pandas and the import path."""

from __future__ import annotations

import builtins
import io
import os
import pkgutil
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

_OF_OS = ("stat", "lstat", "listdir", "scandir", "access", "mkdir")


def install(mounts: dict[str, str], roots: list[str]) -> None:
    """The mounts give a local folder for each prefix."""
    if not mounts:
        return
    # A prefix such as /home may hold Python itself, the project, or a mount's own folder.
    real = (sys.prefix, sys.base_prefix, os.path.dirname(__file__), *roots, *mounts.values())
    prefixes = sorted(mounts, key=len, reverse=True)

    def located(path: Any) -> Any:
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if isinstance(text, str):
            for prefix in prefixes:
                if _is_in(text, prefix):
                    stays = any(_is_in(text, kept) and _is_in(kept, prefix) for kept in real)
                    return path if stays else mounts[prefix] + text[len(prefix) :]
        return path

    def finder(entry: str) -> Any:
        folder = located(entry)
        if folder is entry or not os.path.isdir(folder):
            raise ImportError
        roots.append(folder)
        return pkgutil.get_importer(folder)

    for name in _OF_OS:
        _follow(os, name, located)
    _follow(builtins, "open", located)
    io.open = builtins.open
    sys.path_hooks.insert(0, finder)


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _follow(module: Any, name: str, located: Callable[[Any], Any]) -> None:
    plain = getattr(module, name)

    @wraps(plain)
    def following(*arguments: Any, **named: Any) -> Any:
        named.update({key: located(named[key]) for key in ("file", "path") if key in named})
        return plain(*map(located, arguments[:1]), *arguments[1:], **named)

    # So that a UDF is pickled with its name, and gets the plain function.
    following.__module__ = module.__name__
    setattr(module, name, following)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if plain in able:
            able.add(following)
