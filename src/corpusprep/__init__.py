"""Annotate misinformation corpora, then train and evaluate detectors on them."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpusprep.api import annotate, audit, evaluate, export, fit, predict
    from corpusprep.detectors.detector import Detector
    from corpusprep.emotion.settings import TaggerSettings
    from corpusprep.experiments.local import Result
    from corpusprep.support.errors import InputError

__version__ = "0.1.0"
__all__ = [
    "Detector",
    "InputError",
    "Result",
    "TaggerSettings",
    "annotate",
    "audit",
    "evaluate",
    "export",
    "fit",
    "predict",
]

# By default ONNX Runtime and the hub's client report on their use, and transformers runs GPU
# kernels from the hub. The first two read these once, as they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["USE_HUB_KERNELS"] = "NO"
# Huge pages spare a training step on long texts most of its page faults. Without them, torch warns.
if os.path.isdir("/sys/kernel/mm/transparent_hugepage"):
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

# Imported on first use, so that `corpusprep --help` and each workflow job start quickly.
_HOMES = {
    "Detector": "detectors.detector",
    "InputError": "support.errors",
    "Result": "experiments.local",
    "TaggerSettings": "emotion.settings",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'corpusprep' has no attribute {name!r}")
    return getattr(importlib.import_module(f"corpusprep.{_HOMES.get(name, 'api')}"), name)
