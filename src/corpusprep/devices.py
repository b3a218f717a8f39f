"""Choosing where a model runs."""

import os
import re
from importlib.metadata import version

from corpusprep.errors import InputError


def check_device_name(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(f"Unknown device {name!r}. Valid: auto, cpu, mps, cuda, cuda:N.")
    return name


def choose_device(name: str = "auto") -> str:
    """Resolve `auto` to CUDA, MPS or the CPU, in that order, and refuse a device that is absent."""
    check_device_name(name)
    # Importing torch takes seconds, and a CPU-only build has nothing else to offer.
    if name == "cpu" or (name == "auto" and version("torch").endswith("+cpu")):
        return "cpu"

    import torch

    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    found = ["cuda", *cards] if torch.cuda.is_available() else []
    found += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name == "auto":
        return found[0]
    if name not in found:
        raise InputError(f"This machine has no device {name!r}. It has: {', '.join(found)}.")
    return name


def core_count() -> int:
    """The cores that this process may use. Snakemake passes a job's share as OMP_NUM_THREADS."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("OMP_NUM_THREADS") or allowed or 1)
