"""Worker processes that share their queue with the process that started them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Self

Task = Callable[[], None]
# A forked worker need not import anything again. On macOS, forking is not safe.
CONTEXT = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


class Workers:
    """Each task writes one file. Whoever waits for a file takes on queued tasks meanwhile."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.processes = ProcessPoolExecutor(max(1, count), CONTEXT, _follow_parent)
        self.futures: dict[Path, Future[None]] = {}
        self.queue: deque[tuple[Path, Task]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and issubclass(kind, KeyboardInterrupt):  # or each would finish its task first
            self.processes.kill_workers()
        self.processes.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.processes.shutdown()

    @property
    def have_room(self) -> bool:
        return sum(not future.done() for future in self.futures.values()) < 3 * self.count

    def has(self, output: Path) -> bool:
        """Whether it is written or on its way."""
        return output in self.futures or output.exists()

    def start(self, output: Path, task: Task) -> None:
        if not self.count:
            task()
            return
        self.futures[output] = self.processes.submit(task)

    def share(self, output: Path, task: Task) -> None:
        """As `start`, but `wait` may run the task here instead."""
        self.start(output, task)
        if self.count:
            self.queue.append((output, task))

    def wait(self, output: Path) -> None:
        while self.queue and output in self.futures and not self.futures[output].done():
            queued, task = self.queue.popleft()
            if self.futures[queued].cancel():
                del self.futures[queued]
                task()
        if output in self.futures:
            self.futures[output].result()


def _follow_parent() -> None:
    """Leave a terminal's signals to the parent, and do not wait forever for one that was killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
