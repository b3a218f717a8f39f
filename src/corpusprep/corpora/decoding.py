"""Opening a text file, compressed or not, in the encoding that it was saved in."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from charset_normalizer import from_bytes

from corpusprep.errors import InputError

# What editors and spreadsheets save English in. Left open, the guess strays to Central European.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
MAX_LINE = 2**28


def _only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    names = [n for n in archive.namelist() if not n.endswith("/") and Path(n).name[0] != "."]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files. Unpack it, and give the folder.")
    return archive.open(names[0])


OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _only_member,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, "zstd")),
}


def guess_encoding(sample: bytes) -> str:
    # UTF-8 with a few broken bytes must fail at those, not pass whole as garbled Windows-1252.
    lenient = sample.decode("utf-8", "replace")
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= 2 * lenient.count("\ufffd"):
        return "utf_8"
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    return min((match.encoding for match in matches), key=ENCODINGS.index, default="utf_8")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """Yield a file's lines with their endings, and without a byte-order mark."""
    encoding = encoding or guess_encoding(_telling_block(path))
    number = 1
    try:
        with io.TextIOWrapper(_open(path), encoding, "surrogateescape", newline="") as stream:
            for line in iter(partial(stream.readline, MAX_LINE), ""):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{path}, line {number} has more than {MAX_LINE:,} characters. "
                        "Give each record a line of its own, as CSV and JSON Lines do."
                    )
                if not line.isascii():
                    line.encode()  # fails on an undecodable byte, which tells its line
                    line = line.removeprefix("\ufeff")
                yield line
                number += 1
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path}, line {number}: cannot be read as {encoding}. Mend that line, save the file "
            "as UTF-8, or name its encoding with --encoding, or `encoding` in the config."
        ) from error


def _open(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path)


def _telling_block(path: Path) -> bytes:
    """The first megabyte of whole lines that is not plain ASCII, which fits any encoding."""
    with _open(path) as stream:
        while (block := stream.read(2**20) + stream.readline(2**20)) and block.isascii():
            pass
        # In UTF-16 a line's end is two bytes, and `readline` may have stopped between them.
        return bytes(block + stream.read(1) if stream.peek(1)[:1] == b"\0" else block)
