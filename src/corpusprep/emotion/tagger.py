"""The probabilities of eight emotions and of none for each text, and the labels from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from tokenizers import Tokenizer

from corpusprep.emotion.assemble import MANIFEST, assembled, is_intact
from corpusprep.emotion.labels import EKMAN, PLUTCHIK, TAG_COLUMNS, TAGS
from corpusprep.emotion.settings import TaggerSettings, emotion_outputs, read_config
from corpusprep.emotion.tokens import Tokens, WordByWord, compiled, whole_texts
from corpusprep.emotion.windows import Windows
from corpusprep.support import hub
from corpusprep.support.batching import Rows
from corpusprep.support.bundle import MINILM, MINILM_REVISION
from corpusprep.support.devices import choose_device
from corpusprep.support.errors import InputError, first_line
from corpusprep.support.threads import threaded_map

Floats = NDArray[np.float32]
Runtime = Callable[[Tokens], tuple[Floats, Floats]]  # to logits and embeddings

# Texts tokenized at a time: some seconds of work for a CPU under torch, and enough to fill a GPU.
SLOW_CHUNK, FAST_CHUNK = 1_024, 16_384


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
        self.is_english_only = bool(ours and ours.get("plain_words"))

        tokenizer: Any
        if ours and settings.int8 and device == "cpu":
            self.runtime, tokenizer = _load_int8(folder, config)
            precision, size, tokenize = "int8", ours["window"], compiled(tokenizer)
        else:
            from corpusprep.emotion.classifier import TorchRuntime

            self.runtime = runtime = TorchRuntime(model, device, settings.embeddings)
            precision, tokenize = runtime.precision, runtime.tokenize
            size = ours["window"] if ours else min(128, runtime.limit)
            tokenizer = getattr(runtime.tokenizer, "backend_tokenizer", None)
        # Another tagger gets the text as it is, since its own tokenizer may know emoji.
        self.encode = WordByWord(tokenizer) if self.is_english_only else whole_texts(tokenize)
        self.windows = Windows(tokenize, size, settings.max_tokens)
        self.chunk = SLOW_CHUNK if device == "cpu" and precision != "int8" else FAST_CHUNK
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
        """Shape (texts, 9), in the order of TAGS; NaN for a tag that the model lacks."""
        scores = self.score([pa.array(texts, pa.string())])
        none = np.zeros((0, len(TAGS)), np.float32)
        return np.concatenate([none, *(part[:, : len(TAGS)] for part in scores)])

    def score(self, parts: Iterable[pa.Array]) -> Iterator[Floats]:
        """Yield some rows at a time: the probabilities, then the embedding if it is wanted.

        A text with nothing to read gets NaN. The next texts are cut while the model runs.
        """
        chunks = (
            part[start : start + self.chunk]
            for part in parts
            for start in range(0, len(part), self.chunk)
        )
        width = self.width  # before another thread uses the tokenizer
        for windows, counts in threaded_map(self._cut, chunks, most_threads=1):
            scores = np.full((len(counts), width), np.nan, np.float32)
            if (read := counts > 0).any():
                sums = np.add.reduceat(self._run(windows), (np.cumsum(counts) - counts)[read])
                scores[read] = sums / counts[read, None]
            yield scores

    @cached_property
    def width(self) -> int:
        """Of a row of `score`."""
        if not self.embeddings:
            return len(TAGS)
        return int(self._run(self._cut(pa.array(["a"]))[0]).shape[1])

    def _cut(self, texts: pa.Array) -> tuple[Tokens, Rows]:
        return self.windows(self.encode(texts))

    def _run(self, windows: Tokens) -> Floats:
        logits, embeddings = self.runtime(windows)
        emotions = self._emotions(logits)
        return np.hstack([emotions, embeddings]) if self.embeddings else emotions

    def _emotions(self, logits: Floats) -> Floats:
        """Several labels for one emotion add up if they exclude each other; else the top counts."""
        combine: np.ufunc
        if self.independent:
            shares, combine = np.exp(-np.logaddexp(0, -logits)), np.maximum
        else:
            shares, combine = np.exp(logits - np.logaddexp.reduce(logits, 1, keepdims=True)), np.add
        emotions = np.full((len(logits), len(TAGS)), np.nan, np.float32)
        for emotion, outputs in self.outputs.items():
            emotions[:, TAGS.index(emotion)] = combine.reduce(shares[:, outputs], axis=1)
        return emotions


def emotion_columns(scores: Floats, with_embeddings: bool = False) -> dict[str, pa.Array]:
    """Turn rows of `Tagger.score` into the corpus's columns. A row of NaN was not read."""
    probabilities, embeddings = np.hsplit(scores, [len(TAGS)])
    missing = np.isnan(probabilities)
    blank = missing.all(axis=1)
    known = np.where(missing, np.float32(-1), probabilities)
    columns = {
        name: pa.array(probabilities[:, index], mask=missing[:, index])
        for index, name in enumerate(TAG_COLUMNS)
    }

    def likeliest(tags: Sequence[str], unknown: ArrayLike) -> pa.Array:
        places = known[:, [TAGS.index(tag) for tag in tags]].argmax(axis=1)
        return pa.array(tags).take(pa.array(places, mask=unknown))

    beyond_ekman = [TAGS.index(emotion) for emotion in PLUTCHIK if emotion not in EKMAN]
    columns["ekman"] = likeliest(EKMAN, blank)
    columns["plutchik"] = likeliest(PLUTCHIK, missing[:, beyond_ekman].any(axis=1))
    columns["dominant_emotion"] = likeliest(TAGS, blank)
    columns["emotion_confidence"] = pa.array(known[:, : len(PLUTCHIK)].max(axis=1), mask=blank)
    if with_embeddings:
        offsets = pa.array(np.arange(len(scores) + 1, dtype=np.int32) * embeddings.shape[1])
        vectors = pa.ListArray.from_arrays(offsets, embeddings.ravel())
        columns["emotion_embedding"] = vectors.take(pa.array(np.arange(len(scores)), mask=blank))
    return columns


def _load_int8(folder: Path, config: dict[str, Any]) -> tuple[Runtime, Tokenizer]:
    from corpusprep.emotion.int8 import Int8Runtime

    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        return Int8Runtime(folder, config), tokenizer
    except Exception as error:  # tokenizers raises nothing more exact
        raise InputError(
            f"The tagger in {folder} is damaged ({first_line(error)}). Copy the whole folder again."
        ) from error
