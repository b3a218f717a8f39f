"""Spreading work that Arrow and NumPy do without the GIL over a few threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager

from corpusprep.support.devices import core_count

MAX_THREADS = 4  # more gain little, and each holds an item in memory


def threaded_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], most_threads: int = MAX_THREADS
) -> Iterator[Result]:
    """As `Executor.map`, which would take in all the items at once."""
    threads = min(core_count(), most_threads)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def one_blas_thread() -> AbstractContextManager[object]:
    """For L-BFGS, which takes turns between numpy's BLAS and SciPy's.

    Each has its own threads, and those that wait keep the cores from those that work. The
    number of threads would also change the order of sums, and so the fit.
    """
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")
