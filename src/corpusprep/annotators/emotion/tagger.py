"""Eight emotion probabilities for each text, and the Ekman and Plutchik labels."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tokenizers import Tokenizer

from corpusprep import pretrained
from corpusprep.annotators.emotion.assemble import assembled
from corpusprep.annotators.emotion.labels import EKMAN, PLUTCHIK
from corpusprep.annotators.emotion.settings import TaggerSettings, emotion_outputs, read_config
from corpusprep.annotators.emotion.windows import Window, Windows
from corpusprep.devices import choose_device
from corpusprep.hashing import digest, file_digest

Floats = NDArray[np.float32]

# Texts tokenized at a time: a second or two of work for a CPU, and enough to fill a GPU.
CPU_CHUNK, GPU_CHUNK = 1_024, 8_192


class Tagger:
    runtime: Callable[[Sequence[Window]], tuple[Floats, Floats]]

    def __init__(self, settings: TaggerSettings = TaggerSettings(), device: str = "auto") -> None:
        device = choose_device(device)
        model = settings.model or str(assembled(settings.base))
        self.settings = replace(settings, model=model)
        config = read_config(model)
        ours = config.get("corpusprep")
        self.outputs = emotion_outputs(model, settings.labels)
        self.independent = config.get("problem_type") == "multi_label_classification"
        self.embeddings = settings.embeddings
        self.chunk = CPU_CHUNK if device == "cpu" else GPU_CHUNK

        if ours and settings.int8 and device == "cpu":
            from corpusprep.annotators.emotion.int8 import Int8Runtime

            self.runtime, precision = Int8Runtime(Path(model), config), "int8"
            tokenizer, size = Tokenizer.from_file(f"{model}/tokenizer.json"), ours["window"]
        else:
            from corpusprep.annotators.emotion.classifier import TorchRuntime

            self.runtime = runtime = TorchRuntime(model, device, settings.embeddings)
            precision = str(runtime.model.dtype).removeprefix("torch.")
            tokenizer = runtime.tokenizer.backend_tokenizer
            size = ours["window"] if ours else min(128, runtime.limit)
        self.windows = Windows(tokenizer, size, settings.max_tokens)
        self.identity = {
            "model": "corpusprep" if ours else model,
            "files": _files_digest(model),
            "precision": precision,
            "max_tokens": settings.max_tokens,
            "labels": settings.labels,
        }

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Shape (texts, 8), in the order of PLUTCHIK; NaN for an emotion that the model lacks."""
        return np.concatenate(list(self.score(texts)))[:, : len(PLUTCHIK)]

    def score(self, texts: Sequence[str]) -> Iterator[Floats]:
        """Yield a chunk of rows at a time: eight probabilities, then the embedding if wanted."""
        chunks = [texts[i : i + self.chunk] for i in range(0, len(texts), self.chunk)]
        # The tokenizer releases the GIL, so the next chunk is cut while the model runs.
        with ThreadPoolExecutor(1) as pool:
            upcoming = pool.submit(self.windows, chunks[0] if chunks else [])
            for following in [*chunks[1:], []][: len(chunks)]:
                windows, counts = upcoming.result()
                upcoming = pool.submit(self.windows, following)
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


def _files_digest(model: str) -> str:
    """Of the weights, the config and the tokenizer: a change to any of them changes the scores."""
    files = sorted(pretrained.fetch(model, "config.json").parent.iterdir())
    return digest([file_digest(file) for file in files if file.suffix in pretrained.MODEL_FILES])
