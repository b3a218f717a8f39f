"""Opening a text file, compressed or not, in the encoding that it was saved in."""

import io
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from charset_normalizer import from_bytes

from corpusprep.errors import InputError

# What editors and spreadsheets save English in. Left open, the guess strays to Central European.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def guess_encoding(sample: bytes) -> str:
    # Tweets full of emoji look like noise, so valid UTF-8 must not be judged on its looks.
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    fitting = [match.encoding for match in matches]
    return min(fitting, key=ENCODINGS.index, default="utf_8")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield a file's lines with their endings, and without a byte-order mark."""
    encoding = encoding or guess_encoding(_telling_block(path))
    count = 0
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding, newline="") as stream:
            for count, line in enumerate(stream, 1):  # noqa: B007 - the error below names it
                yield line.removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path}, after line {count}: cannot be read as {encoding} ({error}). "
            "Save the file as UTF-8, or name its encoding with `encoding`."
        ) from error


def _telling_block(path: Path) -> bytes:
    """The first megabyte of whole lines that is not plain ASCII, which fits any encoding."""
    with io.BufferedReader(pa.input_stream(path)) as stream:
        while (block := stream.read(2**20) + stream.readline()) and block.isascii():
            pass
        # In UTF-16 a line's end is two bytes, and `readline` may have stopped between them.
        return block + stream.read(1) if stream.peek(1)[:1] == b"\0" else block
