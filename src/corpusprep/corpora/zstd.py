"""A zstd stream with a window of up to 2 GiB, as Reddit's dumps have."""

import io
from typing import IO, Any

import zstandard

MAX_WINDOW = 2**31
CHUNK_BYTES = 2**13  # small, since a chunk may expand thirty thousand times


class ZstdStream(io.RawIOBase):
    """zstandard's own reader takes a file that is cut short for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self.decompressor = zstandard.ZstdDecompressor(max_window_size=MAX_WINDOW)
        self.frame, self.ready = self.decompressor.decompressobj(), memoryview(b"")
        self.file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self.ready:
            packed = self.frame.unused_data or self.file.read(CHUNK_BYTES)
            if not packed:
                if self.frame.eof:
                    return 0
                raise EOFError("it ends in the middle of a frame")
            if self.frame.eof:
                self.frame = self.decompressor.decompressobj()
            self.ready = memoryview(self.frame.decompress(packed))
        size = min(len(buffer), len(self.ready))
        buffer[:size], self.ready = self.ready[:size], self.ready[size:]
        return size

    def close(self) -> None:
        self.file.close()
        super().close()
