"""Loading a Hugging Face model whole, from safetensors on this disk, with no code from outside."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from corpusprep.support import hub
from corpusprep.support.errors import InputError, first_line

LOCAL = {"local_files_only": True, "trust_remote_code": False}
USUAL_POSITIONS = 512


def load_config(model: str) -> Any:
    from transformers import AutoConfig

    with explained(model, "loaded"):
        return AutoConfig.from_pretrained(hub.model_folder(model), **LOCAL)


def load_tokenizer(model: str) -> Any:
    from transformers import AutoTokenizer

    folder = hub.model_folder(model)
    with explained(model, "loaded"):
        tokenizer = AutoTokenizer.from_pretrained(folder, **LOCAL)
    # Without its files, transformers makes up a tokenizer to which every word is unknown.
    files = list(tokenizer.vocab_files_names.values())
    absent = files and not any((folder / file).exists() for file in [*files, "tokenizer.json"])
    if absent or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(
            f"The model {model} lacks its tokenizer ({', '.join(files)}). "
            "Copy the whole folder, or save the tokenizer into it with `save_pretrained`."
        )
    return tokenizer


def load_model(auto_class: Any, model: str, **options: Any) -> Any:
    options.setdefault("dtype", "float32")
    folder = hub.model_folder(model)
    with explained(model, "loaded"):
        if not hub.has_weights(folder):
            raise _no_safetensors(auto_class, model)
        loaded, report = auto_class.from_pretrained(
            folder,
            use_safetensors=True,
            # Both would fetch code from the hub and run it: on CUDA, or if config.json says so.
            use_kernels=False,
            attn_implementation=None,
            output_loading_info=True,
            **LOCAL,
            **options,
        )
    # Many encoders ship without a pooler, which only a classifier reads.
    missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
    if missing:
        raise InputError(
            f"The model {model} lacks {len(missing)} of the weights of a {type(loaded).__name__}, "
            f"such as {missing[0]}, which would be random. Give a model that was trained for "
            "this use and saved whole with `save_pretrained`."
        )
    return loaded


def position_limit(tokenizer: Any, config: Any) -> int:
    """The longest input that a model takes. RoBERTa's kind reserve two of their positions."""
    positions = getattr(config, "max_position_embeddings", None)
    if not positions or positions < 0:  # XLNet has no limit, and says -1
        positions = USUAL_POSITIONS
    reserved = 2 if getattr(config, "pad_token_id", None) == 1 else 0
    return int(min(tokenizer.model_max_length, positions - reserved))


@contextmanager
def explained(model: str, use: str) -> Iterator[None]:
    """Say what went wrong in a model's own code. Each architecture fails in ways of its own."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The model {model} cannot be {use}: {first_line(error)}\n"
            "If its files are cut short or missing, copy or download it again. "
            "Otherwise choose another, such as one of the BERT or RoBERTa kind."
        ) from error


def _no_safetensors(auto_class: Any, model: str) -> InputError:
    name, _, revision = model.partition("@")
    source = f'"{name}", revision="{revision}"' if revision else f'"{name}"'
    script = (
        f'import transformers as t; [kind.from_pretrained({source}).save_pretrained("FOLDER") '
        f"for kind in (t.{auto_class.__name__}, t.AutoTokenizer)]"
    )
    return InputError(
        f"The model {model} lacks safetensors weights. If they were lost, copy it again. If it "
        "has pytorch_model.bin, that is a pickle, which corpusprep does not load. If you trust the "
        "file, convert it with this command, and give FOLDER in the model's place:\n"
        f"python -c {shlex.quote(script)}"
    )
