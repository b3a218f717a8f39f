"""Time and peak memory of `corpusprep annotate --no-emotion` as a CSV of short texts grows."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from benchmarks import samples
from benchmarks.timing import print_header, print_row

CHUNK = 100_000


def write_posts(path, texts, rows, speakers):
    for start in range(0, rows, CHUNK):
        ids = range(10**17 + start, 10**17 + min(rows, start + CHUNK))
        posts = pd.DataFrame({"id": ids, "text": samples.spliced(texts, len(ids), seed=start)})
        if speakers:
            posts["speaker"], posts["label"] = posts["id"] % (rows // 5 + 1), posts["id"] % 2
            posts["date"] = pd.to_datetime(1.5e9 + posts["id"] % 10**8, unit="s")
        posts.to_csv(path, mode="a" if start else "w", header=not start, index=False)


def measure(command):
    """Return seconds, and the peak memory of the process and its children together, in MB."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            memories = [p.memory_full_info() for p in [process, *process.children(recursive=True)]]
            # Where there is a proportional size, pages that workers share count once.
            peak = max(peak, sum(getattr(memory, "pss", memory.rss) for memory in memories))
        time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, peak / 1e6


def main():
    parser = samples.data_argument(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000, 3_000_000])
    parser.add_argument("--speakers", action="store_true", help="add speakers, labels and dates")
    args = parser.parse_args()
    texts = samples.tweets(args.data)
    print_header("Rows", "CSV, MB", "Seconds", "Rows/s", "Peak memory, MB")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "posts.csv")
        command = [sys.executable, "-m", "corpusprep", "annotate", source, "--no-emotion"]
        for rows in args.rows:
            write_posts(source, texts, rows, args.speakers)
            took, peak = measure([*command, "-o", Path(folder, "posts.parquet")])
            figures = (rows, source.stat().st_size / 1e6, took, rows / took, peak)
            print_row(*(f"{figure:,.0f}" for figure in figures))


if __name__ == "__main__":
    main()
