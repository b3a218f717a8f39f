"""Our trained layers and the base model's frozen parts, as one self-contained classifier folder."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from corpusprep.support import hub
from corpusprep.support.bundle import MINILM, TAGGER_WEIGHTS
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic, write_json
from corpusprep.support.hashing import file_digest

WORDS = "embeddings.word_embeddings.weight"
SHIFTS = ("word_shifts", "shift_basis")  # their product is what training added to the words
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
MANIFEST = "assembled.digest"  # of the other files, as they were written


def assemble(output: Path, base: str = MINILM, weights: Path = TAGGER_WEIGHTS) -> None:
    with safe_open(weights, "np") as file:
        config = json.loads(file.metadata()["config"])
    words = word_embeddings(base)
    if words_digest(words) != config["corpusprep"]["word_embeddings"]:
        raise InputError(f"{base} is not the model that the tagger was built on. Give {MINILM}.")
    with atomic(output) as folder:
        folder.mkdir()
        tensors = load_file(weights)
        # In float64 this product is exact, so every machine makes the same file, and shares tags.
        shifts, basis = (tensors.pop(name).astype(np.float64) for name in SHIFTS)
        tensors[f"bert.{WORDS}"] = (words + shifts @ basis).astype(np.float16)
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
        write_json(config, folder / "config.json")
        for name in TOKENIZER_FILES:
            shutil.copyfile(hub.model_file(base, name), folder / name)
        (folder / MANIFEST).write_text(hub.identity(str(folder)))


def is_intact(folder: Path) -> bool:
    manifest = folder / MANIFEST
    return manifest.exists() and manifest.read_bytes() == hub.identity(str(folder)).encode()


def is_ours(folder: Path) -> bool:
    """Whole, damaged or absent, it holds no file that `assemble` does not write."""
    written = {"model.safetensors", "config.json", *TOKENIZER_FILES, MANIFEST}
    return {path.name for path in folder.glob("[!.]*")} <= written


def assembled(base: str) -> Path:
    """The shipped tagger's folder in the user's cache, made on first use and after any damage."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "corpusprep")
    folder = cache / f"tagger-{file_digest(TAGGER_WEIGHTS)[:16]}"
    if not is_intact(folder):
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):
            if not is_intact(folder):
                assemble(folder, base)
    return folder


def word_embeddings(base: str) -> NDArray[np.float16]:
    path = hub.model_file(base, "model.safetensors")
    try:
        with safe_open(path, "np") as file:
            names = file.keys()
            return np.asarray(file.get_tensor(WORDS) if WORDS in names else [], np.float16)
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, and fetch it again.") from error


def words_digest(words: NDArray[np.float16]) -> str:
    return hashlib.sha256(words.tobytes()).hexdigest()
