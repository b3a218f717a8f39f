"""Hugging Face models by name or from a folder: safetensors only, and no remote code."""

from pathlib import Path
from typing import Any

from corpusprep.errors import InputError
from corpusprep.hashing import digest

MODEL_FILES = (".json", ".txt", ".model", ".safetensors")


def load(auto_class: Any, name: str, **options: Any) -> Any:
    """Call `from_pretrained`, and say how to get a model that cannot be had."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    if auto_class.__name__.startswith("AutoModel"):
        options = {"use_safetensors": True, "dtype": "float32", **options}
    try:
        return auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise unavailable(name, error) from error


def fetch(name: str, file: str) -> Path:
    """Return one of a model's files, without importing transformers."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if Path(name).is_dir():
            Path(name, file).stat()
            return Path(name, file)
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except (OSError, ValueError, RuntimeError) as error:
        raise unavailable(name, error) from error


def unavailable(name: str, error: Exception) -> InputError:
    return InputError(
        f"The model {name} cannot be loaded: {str(error).strip().splitlines()[0]}\n"
        "It must be a Hugging Face name or a folder, with safetensors weights. Without a network, "
        f"run `hf download {name} --local-dir FOLDER` where there is one, copy the folder here, "
        "and give it in place of the name (for the shipped tagger's base model: --tagger-base, or "
        "`base` under `tagger` in the config)."
    )


def identity(name: str) -> str:
    """Tell one state of a model from another: a hub model by name, a folder by its files."""
    if not Path(name).is_dir():
        return name
    files = sorted(path for path in Path(name).iterdir() if path.is_file())
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def position_limit(tokenizer: Any, config: Any) -> int:
    """The longest input that a model takes. RoBERTa's kind reserve two of their positions."""
    positions = getattr(config, "max_position_embeddings", None) or 512
    reserved = 2 if getattr(config, "pad_token_id", None) == 1 else 0
    return int(min(tokenizer.model_max_length, positions - reserved))
