"""Finding a function by name, and telling when the code behind it has changed."""

import ast
import importlib
import importlib.util
import runpy
import sys
from collections.abc import Callable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from corpusprep.support.bundle import PACKAGE
from corpusprep.support.errors import InputError
from corpusprep.support.hashing import digest

DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


def load_function(name: str | Callable[..., Any]) -> Callable[..., Any]:
    """Resolve `package.module:function` or `path/to/file.py:function`; or take it as it is."""
    if callable(name):
        return name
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
def source_digest(*names: str, without: tuple[str, ...] = ()) -> str:
    """Digest the code of these modules or functions, and of all that it imports but libraries.

    Comments, docstrings and layout do not count, nor do the modules and packages `without`.
    """
    files: set[Path] = set()
    for module in (name.rpartition(":")[0] or name for name in names):
        start = _source_file(module)
        own_package = "" if module.endswith(".py") else module.partition(".")[0]
        pending = [start]
        while pending:
            if (path := pending.pop()) not in files:
                files.add(path)
                pending += _imported(path, start.parent, own_package, without)
    return digest(sorted(_parsed(path)[0] for path in files))


@cache
def _imported(path: Path, beside: Path, own_package: str, without: tuple[str, ...]) -> list[Path]:
    files = []
    for level, module, name in _parsed(path)[1]:
        if level:
            folder: Path | None = path.absolute().parents[level - 1]
        else:
            folder = _home(module.partition(".")[0], beside, own_package)
        # In `from a import b`, b is either a module or something within a.
        for dotted in (f"{module}.{name}", module):
            if folder and (file := _module_file(folder, dotted)):
                if not f"{dotted}.".startswith(tuple(f"{skipped}." for skipped in without)):
                    files.append(file)
                break
    return files


@cache
def _parsed(path: Path) -> tuple[str, list[tuple[int, str, str]]]:
    """A file's digest, and its imports as (leading dots, module, imported name)."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}") from error
    imports: list[tuple[int, str, str]] = []
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            imports += _names(node)
    return digest(ast.unparse(tree)), imports


def _names(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[int, str, str]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            level, module, name = node.level, node.module or "", alias.name
        else:
            level, module, name = 0, alias.name, ""
        yield level, module, name
        # The packages above it run too. Ours hold no code, but for names that lead everywhere.
        parts = module.split(".")
        if parts[0] != "corpusprep":
            for end in range(1, len(parts) + 1):
                yield level, ".".join(parts[:end]), ""


@cache
def _home(top: str, beside: Path, own_package: str) -> Path | None:
    """The folder that holds a top-level module or package, unless that is a library."""
    if top == "corpusprep":
        return PACKAGE.parent
    if top in sys.stdlib_module_names or own_package == "corpusprep":
        return None
    spec = importlib.util.find_spec(top) or PathFinder.find_spec(top, [str(beside)])
    if spec is None:
        return None
    folder = Path(next(iter(spec.submodule_search_locations or [spec.origin or ""]))).parent
    installed = folder.name in ("site-packages", "dist-packages")
    return None if installed and top != own_package else folder


def _module_file(folder: Path, dotted: str) -> Path | None:
    stem = folder.joinpath(*dotted.split("."))
    candidates = [stem / "__init__.py", stem.with_name(f"{stem.name}.py")]
    return next((file for file in candidates if file.is_file()), None)


def _source_file(module: str) -> Path:
    if module.endswith(".py"):
        path: Path | None = Path(module)
    elif module.startswith("corpusprep."):
        path = _module_file(PACKAGE.parent, module)
    else:
        importable = module and importlib.util.find_spec(module.partition(".")[0])
        spec = importlib.util.find_spec(module) if importable else None
        path = Path(spec.origin) if spec and spec.origin else None
    if not (path and path.is_file()):
        raise InputError(
            f"There is no Python file or module {module!r}. "
            "Name a function as FILE.py:FUNCTION or MODULE:FUNCTION."
        )
    return path
