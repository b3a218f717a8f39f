"""Where a model's files are: in a folder, or in the Hugging Face cache at one revision.

A model is named as FOLDER, NAME or NAME@REVISION. The hub is asked only for what the cache lacks,
so a name keeps its revision until the user fetches another.
"""

import json
from functools import cache
from pathlib import Path

from corpusprep.support.bundle import MINILM, MINILM_REVISION
from corpusprep.support.errors import InputError, first_line
from corpusprep.support.hashing import digest, file_digests

TOKENIZER_SUFFIXES = (".json", ".txt", ".model", ".codes", ".spm", ".bpe", ".tokenizer")
MODEL_SUFFIXES = (*TOKENIZER_SUFFIXES, ".safetensors")
VOCABULARY_FILES = ("tokenizer.json", "vocab.*", "*.model", "*.spm")


def model_folder(model: str) -> Path:
    return Path(model) if Path(model).is_dir() else _snapshot(model)


def model_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.suffix in MODEL_SUFFIXES)


def model_file(model: str, file: str) -> Path:
    """One of a model's files, without fetching the rest."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if Path(model).is_dir():
            Path(model, file).stat()
            return Path(model, file)
        name, revision = _name_and_revision(model)
        cached = try_to_load_from_cache(name, file, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise _unavailable(model, error) from error


def pinned(model: str) -> str:
    """A hub name as NAME@COMMIT, which always means the same weights."""
    return f"{_name_and_revision(model)[0]}@{_snapshot(model).name}"


def identity(model: str, known: Path | None = None) -> str:
    """The same for the same weights, wherever they lie. `known` is as in `file_digests`."""
    if Path(model).is_dir():
        return digest(file_digests(model_files(Path(model)), known))
    return pinned(model)


def has_weights(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    if index.exists():
        shards = json.loads(index.read_text("utf-8"))["weight_map"].values()
        return all((folder / shard).exists() for shard in set(shards))
    return (folder / "model.safetensors").exists()


def is_here(model: str) -> bool:
    return Path(model).is_dir() or _cached_snapshot(model) is not None


@cache
def _snapshot(model: str) -> Path:
    from huggingface_hub import snapshot_download

    name, revision = _name_and_revision(model)
    if cached := _cached_snapshot(model):
        return cached
    try:
        # The small files come first, so that weights in the cache are a sign that they are there.
        for wanted in ([f"*{suffix}" for suffix in TOKENIZER_SUFFIXES], ["model*.safetensors"]):
            folder = snapshot_download(
                name, revision=revision, allow_patterns=wanted, ignore_patterns="*/*"
            )
        return Path(folder)
    except Exception as error:  # as above
        raise _unavailable(model, error) from error


def _cached_snapshot(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    name, revision = _name_and_revision(model)
    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError as error:  # no name of the hub's form
        raise _unavailable(model, error) from error
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in VOCABULARY_FILES)
    return folder if has_vocabulary and has_weights(folder) else None


def _name_and_revision(model: str) -> tuple[str, str]:
    name, _, revision = model.partition("@")
    return name, revision or (MINILM_REVISION if name == MINILM else "main")


def _unavailable(model: str, error: Exception) -> InputError:
    name, revision = _name_and_revision(model)
    return InputError(
        f"The model {model} cannot be had: {first_line(error)}\n"
        "It must be a Hugging Face name or a folder, with safetensors weights. Without a network, "
        f"run `hf download {name} --revision {revision} --local-dir FOLDER` where there is one, "
        "copy the folder here, and give it in place of the name (for the shipped tagger's base "
        "model: --tagger-base, or `base` under `tagger` in the config)."
    )
