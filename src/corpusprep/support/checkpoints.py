"""Training state on disk, as safetensors, so that a killed fit goes on where it stopped."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from corpusprep.support.files import atomic

Weights = dict[str, Tensor]


def trained_weights(model: nn.Module) -> Weights:
    """A copy of what training changes. Frozen weights come back from where they came."""
    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    return {name: p.detach().to("cpu", copy=True).contiguous() for name, p in trained.items()}


def save_checkpoint(
    path: Path,
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    progress: dict[str, Any],
    best: Weights | None = None,
) -> None:
    parts = {"model": trained_weights(model), "best": best or {}, **optimizer.state_dict()["state"]}
    tensors = {f"{part}/{name}": t for part, named in parts.items() for name, t in named.items()}
    with atomic(path) as partial:
        save_file(tensors, partial, {"progress": json.dumps(progress)})


def load_checkpoint(
    path: Path, model: nn.Module, optimizer: torch.optim.Optimizer
) -> tuple[dict[str, Any], Weights]:
    """Restore the model and the optimizer, and return the saved progress and best weights."""
    parts: dict[str, Weights] = defaultdict(dict)
    for key, tensor in load_file(path).items():
        part, _, name = key.partition("/")
        parts[part][name] = tensor
    model.load_state_dict(parts["model"], strict=False)
    moments = {int(part): named for part, named in parts.items() if part.isdigit()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["progress"]), parts["best"]
