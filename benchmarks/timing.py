"""Timing rivals in turns, so that a slow minute on the machine slows them all."""

import os
import statistics
import subprocess
import sys
import time


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def process(module, *arguments, cores=None):
    """Run `python -m`, on this many cores or all. Return its seconds and what it printed."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": str(len(allowed))},
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start, done.stdout


def ratio(numerators, denominators):
    """The median of the rounds' ratios, and their range."""
    ratios = [a / b for a, b in zip(numerators, denominators, strict=True)]
    spread = f"{min(ratios):.1f} to {max(ratios):.1f}" if ratios[1:] else "one round"
    return f"{statistics.median(ratios):.1f}x ({spread})"


def print_comparison(work, rival, theirs, ours):
    medians = (
        f"{median:,.{2 if median < 2 else 1}f}" for median in map(statistics.median, (theirs, ours))
    )
    print_row(work, rival, *medians, ratio(theirs, ours))


def print_comparison_header():
    print_header("Work", "Rival", "Its seconds", "Ours", "Ratio")


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
