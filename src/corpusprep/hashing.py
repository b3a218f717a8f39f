"""Hashes that are the same in every process, unlike the built-in `hash`."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]


def hash64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest())


def text_keys(texts: Sequence[str]) -> Keys:
    return np.fromiter(map(hash64, texts), np.uint64, len(texts))


def unit_hash(text: str, seed: int = 0) -> float:
    """Place a text in [0, 1), uniformly, whatever other texts there are."""
    return hash64(f"{seed}:{text}") / 2**64


def digest(value: object) -> str:
    """Name any JSON-like value by its content."""
    return f"{hash64(json.dumps(value, sort_keys=True, default=str)):016x}"


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
