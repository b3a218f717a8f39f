"""Writing files and folders so that a half-written one never has its final name."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


def _share(path: Path) -> None:
    """safetensors writes files that only their owner can read; follow the folder's permissions."""
    for file in path.glob("*.safetensors") if path.is_dir() else [path]:
        if ".safetensors" in file.name:
            file.chmod(file.parent.stat().st_mode & 0o666)


def write_json(value: object, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")
