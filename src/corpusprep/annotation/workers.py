"""Worker processes that share their queue with the process that started them."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Self

Task = Callable[[], None]


class Workers:
    """Each task writes one file. Whoever waits for a file takes on queued tasks meanwhile."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.processes = ProcessPoolExecutor(max(1, count), initializer=_end_with_parent)
        # Tasks queue for threads that pass them on, since in Python 3.11 a process pool hangs if
        # a worker dies after a task was cancelled. With two each, a worker's next task is at hand.
        self.relays = ThreadPoolExecutor(max(1, 2 * count))
        self.futures: dict[Path, Future[None]] = {}
        self.queue: deque[tuple[Path, Task]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.relays.shutdown(wait=False, cancel_futures=True)
        if kind and issubclass(kind, KeyboardInterrupt):  # or each would finish its task first
            for worker in multiprocessing.active_children():
                worker.kill()
        self.close()

    def close(self) -> None:
        self.relays.shutdown()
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
        if not self.futures:
            self.processes.submit(os.getpid)  # forks the workers before there are relay threads
        self.futures[output] = self.relays.submit(lambda: self.processes.submit(task).result())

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


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait forever for a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
