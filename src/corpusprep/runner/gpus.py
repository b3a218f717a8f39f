"""One card for each job on a workstation. Snakemake counts GPUs, but does not hand them out."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from corpusprep.support.devices import list_cards

CHOOSE_DEVICE = "from corpusprep.support.devices import choose_device; print(choose_device())"


class Gpus:
    """What the rules ask about GPUs. Snakemake names its executor only after it has read them."""

    def __init__(self, workflow: Any, device: str, locks: Path) -> None:
        self.workflow, self.device, self.locks = workflow, device, locks

    @cached_property
    def cards(self) -> list[str] | None:
        """This machine's cards, or None where a cluster hands them out."""
        if self.device in ("cpu", "mps"):
            return []
        if not (self.workflow.is_main_process and self.workflow.local_exec):
            return None
        cards = usable_cards()
        if cards and "gpu" not in self.workflow.global_resources:
            self.workflow.register_resource("gpu", 1 if ":" in self.device else len(cards))
        return cards

    def wanted(self, wildcards: Any) -> int:
        """A rule's `gpu` resource."""
        return int(self.cards != [])

    def threads(self, wildcards: Any) -> int:
        """For a heavy job: four, or fewer if a job on every card would not fit the cores."""
        return max(1, min(4, self.workflow.cores // len(self.cards))) if self.cards else 4

    def to_claim(self, wildcards: Any) -> dict[str, Any] | None:
        """What `claim_card` needs, unless the device names its own card."""
        return (
            {"cards": self.cards, "locks": self.locks}
            if self.cards and ":" not in self.device
            else None
        )


def usable_cards() -> list[str]:
    """Another process tries them, or this one would hold memory on a card for the whole run."""
    if not (cards := list_cards()):
        return []
    trial = subprocess.run(
        [sys.executable, "-c", CHOOSE_DEVICE], stdout=subprocess.PIPE, check=False
    )
    return cards if trial.stdout.split()[-1:] == [b"cuda"] else []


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
