"""Any Hugging Face text classifier under torch: half precision on CUDA, else fp32."""

from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from corpusprep.emotion.tokens import Tokenize, Tokens, compiled
from corpusprep.support import pretrained
from corpusprep.support.batching import Rows, budget_batches, unpadded_batches
from corpusprep.support.errors import InputError

Floats = NDArray[np.float32]

BATCH_TOKENS = {"cpu": 1_024, "mps": 8_192, "cuda": 131_072}
PRECISIONS = {"cpu": "float32", "mps": "float32", "cuda": "float16"}
WIDTH_STEPS = {"cpu": 1, "mps": 8, "cuda": 8}  # a GPU is quickest with few shapes of batch
ROUNDING = {"float32": 1e-4, "float16": 0.03}  # how far a logit may move for no other reason


class TorchRuntime:
    def __init__(
        self, name: str, device: str, embeddings: bool, precision: str | None = None
    ) -> None:
        self.name, self.device, self.embeddings = name, torch.device(device), embeddings
        self.budget = BATCH_TOKENS[self.device.type]
        self.precision = precision or PRECISIONS[self.device.type]
        self.tokenizer = pretrained.load_tokenizer(name)
        self.model = pretrained.load_model(
            AutoModelForSequenceClassification, name, dtype=self.precision
        )
        self.limit = pretrained.position_limit(self.tokenizer, self.model.config)
        if self.model.config.pad_token_id is None:  # GPT-2 finds a text's end by it
            self.model.config.pad_token_id = self.tokenizer.eos_token_id or 0
        with pretrained.explained(name, f"run as a tagger on {device}"):
            self.model.to(self.device).eval()
            may_pad = self._ignores_padding()
        self.batches = budget_batches if may_pad else unpadded_batches
        self.width_step = WIDTH_STEPS[self.device.type] if may_pad else 1

    @property
    def tokenize(self) -> Tokenize:
        if hasattr(self.tokenizer, "backend_tokenizer"):
            return compiled(self.tokenizer.backend_tokenizer)
        return self._tokenize_in_python

    def _tokenize_in_python(self, texts: list[str], special: bool) -> list[list[int]]:
        """Some tokenizers, such as BERTweet's, have no compiled form."""
        return list(self.tokenizer(texts, add_special_tokens=special).input_ids)

    def __call__(self, windows: Tokens) -> tuple[Floats, Floats]:
        """Return logits (windows, labels) and embeddings (windows, dim or 0)."""
        logits, embeddings = self._run_all(windows)
        overflowed = np.flatnonzero(~np.isfinite(np.hstack([logits, embeddings])).all(axis=1))
        if len(overflowed) and self.precision == "float32":
            raise InputError(
                f"The model {self.name} gives scores that are not numbers, so its weights are "
                "damaged or its training diverged. Copy it again, or choose another."
            )
        if len(overflowed):
            again = windows.take(overflowed)
            logits[overflowed], embeddings[overflowed] = self._in_float32(again)
        return logits, embeddings

    @cached_property
    def _in_float32(self) -> "TorchRuntime":
        return TorchRuntime(self.name, str(self.device), self.embeddings, "float32")

    def _ignores_padding(self) -> bool:
        """XLNet reads the last place of a row, and Funnel pools across all of it."""
        texts = Tokens.from_lists(self.tokenize(["one day", "on one more day " * 3], True))
        alone = self._run(texts, np.arange(1), texts.lengths[0])[0][0]
        padded = self._run(texts, np.arange(2), texts.lengths[1])[0][0]
        return bool((alone - padded).abs().max() < ROUNDING[self.precision])

    def _run_all(self, windows: Tokens) -> tuple[Floats, Floats]:
        widths = np.minimum(windows.lengths + -windows.lengths % self.width_step, self.limit)
        while True:
            batches = self.batches(widths, self.budget)
            try:
                outputs = [self._run(windows, rows, widths[rows[0]]) for rows in batches]
                break
            except torch.OutOfMemoryError as error:
                if self.budget <= widths.max():
                    raise InputError(
                        f"{self.device} has too little free memory for a single text. "
                        "Free some, or use --device cpu."
                    ) from error
                self.budget //= 2
        # Results stay on the device until here, so that no batch waits for the one before it.
        logits, embeddings = (torch.cat(part).float().cpu() for part in zip(*outputs, strict=True))
        order = np.argsort(np.concatenate(batches))
        return logits.numpy()[order], embeddings.numpy()[order]

    def _to_device(self, array: np.ndarray) -> Tensor:
        if self.device.type != "cuda":
            return torch.from_numpy(array).to(self.device)
        return torch.from_numpy(array).pin_memory().to(self.device, non_blocking=True)

    @torch.inference_mode()
    def _run(self, windows: Tokens, rows: Rows, width: int) -> tuple[Tensor, Tensor]:
        padded = windows.padded(rows, width, self.model.config.pad_token_id)
        ids, mask = (self._to_device(array).long() for array in padded)
        output = self.model(ids, attention_mask=mask, output_hidden_states=self.embeddings)
        if not self.embeddings:
            return output.logits, output.logits[:, :0]
        states = (output.get("hidden_states") or output["encoder_hidden_states"])[-1]
        # In a model without a class token, such as GPT-2, only the last token has seen the text.
        places = 0 if self.tokenizer.cls_token else mask.sum(dim=1) - 1
        return output.logits, states[torch.arange(len(ids), device=self.device), places]
