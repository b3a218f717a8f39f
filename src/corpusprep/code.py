"""Finding a function by name, and telling when the code behind it has changed."""

import importlib
import importlib.util
import re
import runpy
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from corpusprep.bundle import PACKAGE
from corpusprep.errors import InputError
from corpusprep.hashing import digest, file_digest

OWN_IMPORT = re.compile(r"^\s*from (corpusprep[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def load_function(name: str) -> Callable[..., Any]:
    """Resolve `package.module:function` or `path/to/file.py:function`."""
    module, _, function = name.rpartition(":")
    path = _source_file(module)
    if module.endswith(".py"):
        sys.path.append(str(path.parent))  # so that it can import the files beside it
        names = runpy.run_path(str(path))
    else:
        names = vars(importlib.import_module(module))
    found: Callable[..., Any] | None = names.get(function)
    if not callable(found):
        raise InputError(f"{path} has no function {function!r}. Write it as FILE.py:FUNCTION.")
    return found


@cache
def source_digest(*names: str) -> str:
    """Digest the modules of these functions, and every module of ours that they import."""
    files: set[Path] = set()
    pending = [_source_file(name.rpartition(":")[0] or name) for name in names]
    while pending:
        if (path := pending.pop()) not in files:
            files.add(path)
            pending += _imported(path)
    return digest(sorted(map(file_digest, files)))


@cache
def _imported(path: Path) -> list[Path]:
    modules = []
    for package, names in OWN_IMPORT.findall(path.read_text("utf-8")):
        modules += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    return [file for file in map(_own_file, modules) if file.is_file()]


def _own_file(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")


def _source_file(module: str) -> Path:
    if module.endswith(".py"):
        path = Path(module)
    elif module.startswith("corpusprep."):
        path = _own_file(module)
    else:
        importable = module and importlib.util.find_spec(module.partition(".")[0])
        spec = importlib.util.find_spec(module) if importable else None
        path = Path(spec.origin if spec and spec.origin else module)
    if not path.is_file():
        raise InputError(
            f"There is no Python file or module {module!r}. "
            "Name a function as FILE.py:FUNCTION or MODULE:FUNCTION."
        )
    return path
