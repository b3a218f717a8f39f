"""Annotate misinformation corpora, then train and evaluate detectors on them."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpusprep.annotation.local import annotate
    from corpusprep.api import predict
    from corpusprep.emotion.settings import TaggerSettings
    from corpusprep.support.errors import InputError

__all__ = ["InputError", "TaggerSettings", "annotate", "predict"]

# By default ONNX Runtime and the hub's client report on their use, and transformers runs GPU
# kernels from the hub. The first two read these once, as they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["USE_HUB_KERNELS"] = "NO"

# Imported on first use, so that `corpusprep --help` and each workflow job start quickly.
_HOMES = {
    "InputError": "support.errors",
    "TaggerSettings": "emotion.settings",
    "annotate": "annotation.local",
    "predict": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corpusprep' has no attribute {name!r}")
    return getattr(importlib.import_module(f"corpusprep.{_HOMES[name]}"), name)
