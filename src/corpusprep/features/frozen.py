"""The output of a backbone's frozen layers, computed once and shared by every fit and job."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from tqdm import tqdm

from corpusprep.features.backbone import last_states, layer_stack, load_model
from corpusprep.features.inputs import BackboneSettings, Inputs
from corpusprep.support import hub
from corpusprep.support.batching import budget_batches
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic
from corpusprep.support.hashing import digest

Tokens = Sequence[Sequence[int]]
States = list[NDArray[np.float16]]  # for each text (tokens, dim); if pooled (1 or layers, dim)

# Part of each cached file's name: change it if the same model and tokens get other states.
STATES_VERSION = "kept in float16"
PART_TEXTS = 1_024  # what a job takes on at a time, and the most that a killed one loses
MAX_PARTS = 64  # each keeps a file open


class FrozenLayers:
    def __init__(self, settings: BackboneSettings) -> None:
        self.settings = settings
        self.caught: list[Any] = []

    def states(self, tokens: Tokens, device: str, cache: Path | None = None) -> States:
        """With `cache`, they are kept there in parts, which jobs that run together share out."""
        if cache is None:
            return self._compute(tokens, device)
        s = self.settings
        model = [hub.identity(s.name), s.layers, s.trainable, s.pooling, s.precision]
        size = max(PART_TEXTS, len(tokens) // MAX_PARTS)
        parts = [tokens[start : start + size] for start in range(0, len(tokens), size)]
        paths = [cache / f"{digest([model, part, STATES_VERSION])}.npy" for part in parts]
        cache.mkdir(parents=True, exist_ok=True)
        for timeout in (0, -1):  # first the parts that no other job has taken
            missing = [pair for pair in zip(parts, paths, strict=True) if not _is_whole(pair[1])]
            for part, path in tqdm(missing, "Frozen layers", delay=2, mininterval=1, leave=False):
                with suppress(Timeout), FileLock(path.with_suffix(".lock"), timeout):
                    self._save(part, device, path)
        return [states for pair in zip(parts, paths, strict=True) for states in self._load(*pair)]

    def _save(self, tokens: Tokens, device: str, path: Path) -> None:
        if not _is_whole(path):
            with atomic(path) as partial, partial.open("wb") as stream:
                states = self._compute(tokens, device)
                pooled = self.settings.pooling
                np.save(stream, np.stack(states) if pooled else np.concatenate(states))

    def _load(self, tokens: Tokens, path: Path) -> States:
        if self.settings.pooling:
            return list(np.load(path))
        ends = np.cumsum([len(row) for row in tokens])
        return np.split(np.asarray(np.load(path, mmap_mode="r")), ends[:-1])

    @cached_property
    def model(self) -> Any:
        """Without the layers that train."""
        model, trainable = load_model(self.settings), self.settings.trainable
        watched = []
        if isinstance(trainable, int):
            layers = layer_stack(model, trainable)
            del layers[-trainable:]
            watched = [layers[-1]]
        elif self.settings.pooling == "each":
            watched = list(layer_stack(model, 0))
        for layer in watched:
            layer.register_forward_hook(lambda _, __, output: self.caught.append(output))
        return model.eval()

    @cached_property
    def quantized(self) -> Any:
        from corpusprep.features.quantized import QuantizedLayers

        quantized = QuantizedLayers(self.model, self.settings)
        del self.model  # the graph has its own copy of the weights
        return quantized

    def _compute(self, tokens: Tokens, device: str) -> States:
        is_int8 = self.settings.precision == "int8"
        states = self.quantized(tokens) if is_int8 else self._in_float32(tokens, device)
        for kept in states.values():
            if not (np.abs(kept) <= np.finfo(np.float16).max).all():
                raise InputError(
                    f"The states of {self.settings.name} are too large to be kept in half "
                    "precision, or are not numbers. Set `trainable: all`, or choose another."
                )
        return [states[row].astype(np.float16) for row in range(len(tokens))]

    @torch.inference_mode()
    def _in_float32(self, tokens: Tokens, device: str) -> dict[int, NDArray[np.float32]]:
        model, inputs = self.model.to(device), Inputs(tokens)
        states: dict[int, NDArray[np.float32]] = {}
        for rows in budget_batches(inputs.lengths, 1_024 if device == "cpu" else 32_768):
            batch = inputs.batch(rows, device)
            outputs = [last_states(model, batch)]
            if self.caught:
                outputs = [out[0] if isinstance(out, tuple) else out for out in self.caught]
                self.caught.clear()
            if self.settings.pooling:
                weights = (batch.mask / batch.mask.sum(dim=1, keepdim=True))[..., None]
                means = torch.stack([(out * weights).sum(dim=1) for out in outputs], dim=1)
                states.update(zip(rows.tolist(), means.cpu().numpy(), strict=True))
            else:
                for row, padded in zip(rows.tolist(), outputs[0].cpu().numpy(), strict=True):
                    states[row] = padded[: len(tokens[row])]
        return states


def _is_whole(path: Path) -> bool:
    try:
        np.load(path, mmap_mode="r")
    except (FileNotFoundError, EOFError, ValueError):
        return False
    return True
