"""Texts' keys on disk, since they would take more memory than all else in finding duplicates."""

from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

SCHEMA = pa.schema({"key": pa.string()})


class KeyFile:
    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.writer = pa.ipc.new_stream(file, SCHEMA)

    def append(self, keys: pa.Array) -> None:
        self.writer.write_batch(pa.record_batch([keys], schema=SCHEMA))

    def filter(self, wanted: NDArray[np.bool_]) -> pa.ChunkedArray:
        """The keys of the wanted rows. Call it only after the last `append`."""
        parts, start = [], 0
        if wanted.any():
            self.file.seek(0)
            for batch in pa.ipc.open_stream(self.file):
                parts.append(batch["key"].filter(wanted[start : start + len(batch)]))
                start += len(batch)
        return pa.chunked_array(parts, pa.string())
