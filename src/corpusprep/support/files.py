"""Writing files and folders so that no input is lost, and no half-written one has its name."""

import glob
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from corpusprep.support.errors import InputError


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        _share(partial)
        if partial.is_dir() and path.is_dir():
            shutil.rmtree(path)
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def remove_partials(path: Path) -> None:
    """Remove what was left by processes that were killed while they wrote `path`."""
    import psutil

    for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        pid = partial.name.split(".")[-2]
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            remove(partial)


def check_replaceable(folder: Path, marker: str, ours: set[str]) -> None:
    """It will be replaced whole, so it may hold only an earlier output, known by its `marker`."""
    names = {entry.name for entry in folder.iterdir()} if folder.is_dir() else set()
    if folder.is_file() or (names and (marker not in names or names - ours)):
        raise InputError(
            f"{folder} holds something of yours, which would be lost. Name a new folder."
        )


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse to write a file that is an input under any name, or a folder that holds one."""
    existing = {_inode(output): output for output in outputs if output.exists()}
    real = [path.resolve() for path in inputs if path.exists()] if existing else []
    for place in {*real, *(folder for path in real for folder in path.parents)}:
        if output := existing.get(_inode(place)):
            raise InputError(f"{output} is part of the input, and would be lost. Write elsewhere.")


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _share(path: Path) -> None:
    """safetensors writes files that only their owner can read; follow the folder's permissions."""
    for file in path.glob("*.safetensors") if path.is_dir() else [path]:
        if ".safetensors" in file.name:
            file.chmod(file.parent.stat().st_mode & 0o666)


def write_json(value: object, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")
