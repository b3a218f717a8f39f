"""Our trained layers and the base model's frozen parts, as one self-contained classifier folder."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from corpusprep import pretrained
from corpusprep.bundle import MINILM, TAGGER_WEIGHTS
from corpusprep.errors import InputError
from corpusprep.files import atomic, write_json
from corpusprep.hashing import file_digest

WORDS = "embeddings.word_embeddings.weight"


def assemble(output: Path, base: str = MINILM, weights: Path = TAGGER_WEIGHTS) -> None:
    with safe_open(weights, "np") as file:
        config = json.loads(file.metadata()["config"])
    words = word_embeddings(base)
    if words_digest(words) != config["corpusprep"]["word_embeddings"]:
        raise InputError(f"{base} is not the model that the tagger was built on. Give {MINILM}.")
    with atomic(output) as folder:
        folder.mkdir()
        tensors = {**load_file(weights), f"bert.{WORDS}": words}
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
        write_json(config, folder / "config.json")
        for name in ("tokenizer.json", "tokenizer_config.json"):
            shutil.copyfile(pretrained.fetch(base, name), folder / name)


def assembled(base: str) -> Path:
    """The shipped tagger's folder in the user's cache, made on first use."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "corpusprep")
    folder = cache / f"tagger-{file_digest(TAGGER_WEIGHTS)[:16]}"
    if not folder.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):
            if not folder.exists():
                assemble(folder, base)
    return folder


def word_embeddings(base: str) -> NDArray[np.float16]:
    with safe_open(pretrained.fetch(base, "model.safetensors"), "np") as file:
        names = file.keys()
        return np.asarray(file.get_tensor(WORDS) if WORDS in names else [], np.float16)


def words_digest(words: NDArray[np.float16]) -> str:
    return hashlib.sha256(words.tobytes()).hexdigest()
