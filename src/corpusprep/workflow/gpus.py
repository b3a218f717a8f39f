"""One card for each job on a workstation. Snakemake counts GPUs, but does not hand them out."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout


def share_gpus(workflow: Any, device: str, locks: Path) -> tuple[int, dict[str, Any] | None]:
    """Return how many GPUs a rule that can use one asks for, and what `claim_card` needs."""
    if device in ("cpu", "mps"):
        return 0, None
    if not (workflow.is_main_process and workflow.local_exec):
        return 1, None  # the cluster hands them out
    cards = list_cards()
    named = device.startswith("cuda:")
    if cards and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", 1 if named else len(cards))
    return int(bool(cards)), {"cards": cards, "locks": locks} if cards and not named else None


def list_cards() -> list[str]:
    """Found without importing torch, which would take seconds."""
    if version("torch").endswith("+cpu") or not shutil.which("nvidia-smi"):
        return []
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return [
            card for card in os.environ["CUDA_VISIBLE_DEVICES"].split(",") if card not in ("", "-1")
        ]
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    return listed.stdout.split() if listed.returncode == 0 else []


@contextmanager
def claim_card(cards: Sequence[str], locks: Path) -> Iterator[None]:
    """Hide all but one free card from this process. The claim ends with it, however it ends."""
    locks.mkdir(parents=True, exist_ok=True)
    for index, card in cycle(enumerate(cards)):
        lock = FileLock(locks / f"{index}.lock")
        with suppress(Timeout):
            lock.acquire(timeout=0)
        if lock.is_locked:
            os.environ["CUDA_VISIBLE_DEVICES"] = card
            try:
                yield
            finally:
                lock.release()
            return
        time.sleep(0.1)
