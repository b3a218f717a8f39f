"""The same features as a datatrove pipeline: FOLDER_OF_JSONL OUT_FOLDER, a worker for each file."""

import sys
import tempfile
from pathlib import Path

from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import ParquetWriter

from benchmarks.rivals.features import features


def annotate(documents, rank, world_size):
    for document in documents:
        document.metadata |= features(document.text)
        yield document


if __name__ == "__main__":
    steps = [JsonlReader(sys.argv[1]), annotate, ParquetWriter(sys.argv[2], expand_metadata=True)]
    files = len(list(Path(sys.argv[1]).iterdir()))
    with tempfile.TemporaryDirectory() as logs:
        LocalPipelineExecutor(steps, tasks=files, logging_dir=logs, start_method="fork").run()
