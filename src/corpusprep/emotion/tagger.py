"""Eight emotion probabilities for each text, and the Ekman and Plutchik labels."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tokenizers import Tokenizer

from corpusprep.emotion.assemble import MANIFEST, assembled, is_intact
from corpusprep.emotion.labels import EKMAN, PLUTCHIK
from corpusprep.emotion.settings import TaggerSettings, emotion_outputs, read_config
from corpusprep.emotion.windows import Encode, Window, Windows, encoder
from corpusprep.support import hub
from corpusprep.support.bundle import MINILM, MINILM_REVISION
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import InputError, first_line

Floats = NDArray[np.float32]
Runtime = Callable[[Sequence[Window]], tuple[Floats, Floats]]  # to logits and embeddings

# Texts tokenized at a time: a second or two of work for a CPU, and enough to fill a GPU.
CPU_CHUNK, GPU_CHUNK = 1_024, 8_192


class Tagger:
    runtime: Runtime

    def __init__(self, settings: TaggerSettings = TaggerSettings(), device: str = "auto") -> None:
        device = choose_device(device)
        model = settings.model or str(assembled(settings.base))
        folder = hub.model_folder(model)
        if settings.model and (folder / MANIFEST).exists() and not is_intact(folder):
            raise InputError(f"The tagger in {model} is damaged. Copy the whole folder again.")
        config = read_config(model)
        ours = config.get("corpusprep")
        self.outputs = emotion_outputs(model, settings.labels)
        self.independent = config.get("problem_type") == "multi_label_classification"
        self.embeddings = settings.embeddings
        self.chunk = CPU_CHUNK if device == "cpu" else GPU_CHUNK

        if ours and settings.int8 and device == "cpu":
            self.runtime, encode = _load_int8(folder, config)
            precision, size = "int8", ours["window"]
        else:
            from corpusprep.emotion.classifier import TorchRuntime

            self.runtime = runtime = TorchRuntime(model, device, settings.embeddings)
            precision, encode = runtime.precision, runtime.encode
            size = ours["window"] if ours else min(128, runtime.limit)
        self.windows = Windows(encode, size, settings.max_tokens)
        # All that decides a text's scores, and nothing that changes when a folder moves.
        self.identity = {
            "model": "corpusprep" if ours else Path(model).name,
            "files": hub.identity(model),
            "precision": precision,
            "max_tokens": settings.max_tokens,
            "labels": settings.labels,
        }
        base = {"base": f"{MINILM}@{MINILM_REVISION}"} if ours else {}
        self.provenance = self.identity | base

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Shape (texts, 8), in the order of PLUTCHIK; NaN for an emotion that the model lacks."""
        return np.concatenate(list(self.score(texts)))[:, : len(PLUTCHIK)]

    def score(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Yield a chunk of rows at a time: eight probabilities, then the embedding if wanted."""
        # The tokenizer releases the GIL, so the next chunk is cut while the model runs.
        with ThreadPoolExecutor(1) as pool:
            upcoming = pool.submit(self.windows, texts[: self.chunk])
            for start in range(0, len(texts), self.chunk):
                windows, counts = upcoming.result()
                following = start + self.chunk
                upcoming = pool.submit(self.windows, texts[following : following + self.chunk])
                logits, embeddings = self.runtime(windows)
                scores = self._emotions(logits)
                scores = np.hstack([scores, embeddings]) if self.embeddings else scores
                sums = np.add.reduceat(scores, np.cumsum(counts) - counts)
                yield (sums / np.array(counts)[:, None]).astype(np.float32)

    def _emotions(self, logits: Floats) -> Floats:
        """Several labels for one emotion add up if they exclude each other; else the top counts."""
        combine: np.ufunc
        if self.independent:
            shares, combine = np.exp(-np.logaddexp(0, -logits)), np.maximum
        else:
            shares, combine = np.exp(logits - np.logaddexp.reduce(logits, 1)[:, None]), np.add
        emotions = np.full((len(logits), len(PLUTCHIK)), np.nan, np.float32)
        for emotion, outputs in self.outputs.items():
            emotions[:, PLUTCHIK.index(emotion)] = combine.reduce(shares[:, outputs], axis=1)
        return emotions


def emotion_columns(scores: Floats, with_embeddings: bool = False) -> dict[str, pa.Array]:
    """Turn rows of `Tagger.score` into the corpus's columns. A row of NaN is a blank text."""
    probabilities, embeddings = np.hsplit(scores, [len(PLUTCHIK)])
    missing = np.isnan(probabilities)
    blank = missing.all(axis=1)
    known = np.nan_to_num(probabilities, nan=-1)
    columns = {
        f"emotion_{emotion}": pa.array(probabilities[:, index], mask=missing[:, index])
        for index, emotion in enumerate(PLUTCHIK)
    }
    six = known[:, [PLUTCHIK.index(emotion) for emotion in EKMAN]]
    no_plutchik = missing[:, [emotion not in EKMAN for emotion in PLUTCHIK]].any(axis=1)
    columns["ekman"] = pa.array(EKMAN).take(pa.array(six.argmax(axis=1), mask=blank))
    columns["plutchik"] = pa.array(PLUTCHIK).take(pa.array(known.argmax(axis=1), mask=no_plutchik))
    columns["emotion_confidence"] = pa.array(known.max(axis=1), mask=blank)
    if with_embeddings:
        offsets = pa.array(np.arange(len(scores) + 1, dtype=np.int32) * embeddings.shape[1])
        vectors = pa.ListArray.from_arrays(offsets, embeddings.ravel())
        columns["emotion_embedding"] = vectors.take(pa.array(np.arange(len(scores)), mask=blank))
    return columns


def _load_int8(folder: Path, config: dict[str, Any]) -> tuple[Runtime, Encode]:
    from corpusprep.emotion.int8 import Int8Runtime

    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        return Int8Runtime(folder, config), encoder(tokenizer)
    except Exception as error:  # tokenizers raises nothing more exact
        raise InputError(
            f"The tagger in {folder} is damaged ({first_line(error)}). Copy the whole folder again."
        ) from error
