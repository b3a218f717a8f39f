"""Hashes that are the same in every process, unlike the built-in `hash`."""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpusprep.support.files import write_json

Keys = NDArray[np.uint64]

CLOCK_TICK = 2.0  # seconds; on the coarsest file systems, two writes this close get the same time


def hash64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def text_keys(texts: Sequence[str]) -> Keys:
    return np.fromiter(map(hash64, texts), np.uint64, len(texts))


def unit_hash(text: str) -> float:
    """Place a text in [0, 1), uniformly, whatever other texts there are."""
    return hash64(f"0:{text}") / 2**64


def digest(value: object) -> str:
    """Name any JSON-like value by its content."""
    return f"{hash64(json.dumps(value, sort_keys=True, default=str)):016x}"


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def file_digests(files: Sequence[Path], known: Path | None = None) -> list[str]:
    """With the folder `known`, files that are untouched since an earlier call are not read."""
    if known is None:
        return [file_digest(file) for file in files]
    record = known / f"{file_states(files)}.json"
    with suppress(FileNotFoundError, ValueError):
        return list(json.loads(record.read_text("utf-8")))
    settled = all(file.stat().st_ctime < time.time() - CLOCK_TICK for file in files)
    digests = [file_digest(file) for file in files]
    if settled:
        write_json(digests, record)
    return digests


def file_states(files: Sequence[Path]) -> str:
    """Changes with any write. A program can set a file's time back, but not its change time."""
    states = [(file, file.stat()) for file in files]
    return digest([(f, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for f, s in states])
