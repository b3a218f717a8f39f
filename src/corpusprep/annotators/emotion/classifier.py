"""Any Hugging Face text classifier under torch: half precision on CUDA, else fp32."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from corpusprep import pretrained
from corpusprep.annotators.emotion.windows import Window
from corpusprep.batching import budget_batches, pad
from corpusprep.errors import InputError

Floats = NDArray[np.float32]

BATCH_TOKENS = {"cpu": 1_024, "mps": 8_192, "cuda": 131_072}


class TorchRuntime:
    def __init__(self, name: str, device: str, embeddings: bool) -> None:
        self.device, self.embeddings = torch.device(device), embeddings
        self.budget = BATCH_TOKENS[self.device.type]
        self.tokenizer = pretrained.load(AutoTokenizer, name)
        dtype = "float16" if self.device.type == "cuda" else "float32"
        self.model = pretrained.load(AutoModelForSequenceClassification, name, dtype=dtype)
        self.model.to(self.device).eval()
        self.limit = pretrained.position_limit(self.tokenizer, self.model.config)
        if self.model.config.pad_token_id is None:  # GPT-2 finds a text's end by it
            self.model.config.pad_token_id = self.tokenizer.eos_token_id or 0

    def __call__(self, windows: Sequence[Window]) -> tuple[Floats, Floats]:
        """Return logits (windows, labels) and embeddings (windows, dim or 0)."""
        lengths = [len(window) for window in windows]
        while True:
            batches = budget_batches(lengths, self.budget)
            try:
                outputs = [self._run([windows[row] for row in rows.tolist()]) for rows in batches]
                break
            except torch.OutOfMemoryError as error:
                if self.budget <= max(lengths):
                    raise InputError(
                        f"{self.device} has too little free memory for a single text. "
                        "Free some, or use --device cpu."
                    ) from error
                self.budget //= 2
        # Results stay on the device until here, so that no batch waits for the one before it.
        logits, embeddings = (torch.cat(part).float().cpu() for part in zip(*outputs, strict=True))
        order = np.argsort(np.concatenate(batches))
        return logits.numpy()[order], embeddings.numpy()[order]

    @torch.inference_mode()
    def _run(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        padded = pad(windows, self.model.config.pad_token_id)
        ids, mask = (torch.from_numpy(array).to(self.device) for array in padded)
        output = self.model(ids, attention_mask=mask, output_hidden_states=self.embeddings)
        if not self.embeddings:
            return output.logits, output.logits[:, :0]
        states = (output.get("hidden_states") or output["encoder_hidden_states"])[-1]
        # In a model without a class token, such as GPT-2, only the last token has seen the text.
        places = 0 if self.tokenizer.cls_token else mask.sum(dim=1) - 1
        return output.logits, states[torch.arange(len(ids), device=self.device), places]
