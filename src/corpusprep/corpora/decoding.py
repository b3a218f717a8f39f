"""Opening a text file, compressed or not, in the encoding that it was saved in."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from corpusprep.errors import InputError, say

# With every encoding to choose from, chardet takes small English files for Greek or DOS.
UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
WESTERN = (*UNICODE, "cp1252", "mac-roman")
WORLDWIDE = (*WESTERN, "cp1250", "cp1251", "cp1256", "gb18030", "big5", "cp932", "cp949")
SAMPLE_LINES, SAMPLE_LINE_BYTES = 200, 2**16
MAX_LINE = 2**28
BYTE_ORDER_MARK = "\ufeff"
ENCODING_REMEDY = "name its encoding with --encoding, or `encoding` in the config."

_announced: set[tuple[Path, str]] = set()  # a corpus may have many files, each read several times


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


def open_bytes(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path)


def detect_encoding(stream: IO[bytes], name: str, corpus: Path) -> str:
    """UTF-8, or else chardet's answer, which the user is told once for each corpus."""
    sample = _sample_unless_utf8(stream)
    if not sample:
        return "utf-8"
    import chardet  # slow to load, and most files do without it

    # One or two different accents are no evidence of another alphabet: déjà would pass for Russian.
    # The bytes below 0xA0 are mostly curly quotes and dashes.
    candidates = WORLDWIDE if sum(byte >= 0xA0 for byte in set(sample)) > 2 else WESTERN
    encoding = chardet.detect(sample, include_encodings=candidates)["encoding"] or "utf-8"
    if encoding != "utf-8" and (corpus, encoding) not in _announced:
        _announced.add((corpus, encoding))
        text = sample.decode(encoding, "replace").removeprefix(BYTE_ORDER_MARK)
        excerpt = re.search(r".{0,20}[^\x00-\x7f].{0,20}", text[:SAMPLE_LINE_BYTES])
        example = f", as in {excerpt[0].strip()!r}" if excerpt else ""
        say(f"Reading {name} as {encoding}{example}. If that is wrong, {ENCODING_REMEDY}")
    return encoding


def _sample_unless_utf8(stream: IO[bytes]) -> bytes:
    """The first lines that are not plain ASCII, wherever they are; empty if the first is UTF-8.

    A broken byte further down is then refused at its line, and does not garble the whole file.
    """
    lines = iter(partial(stream.readline, SAMPLE_LINE_BYTES), b"")
    first = next(lines, b"")
    if b"\0" in first:  # UTF-16 and UTF-32 pad ASCII with zeros
        return first + stream.read(SAMPLE_LINE_BYTES)
    accented = filterfalse(bytes.isascii, chain([first], lines))
    line = next(accented, b"")
    try:
        codecs.utf_8_decode(line, "strict", len(line) < SAMPLE_LINE_BYTES)
    except UnicodeError:
        return line + b"".join(islice(accented, SAMPLE_LINES))
    return b""


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """Yield a file's lines with their endings, and without its byte-order mark."""
    number = 1
    try:
        with io.TextIOWrapper(open_bytes(path), encoding, "surrogateescape", newline="") as stream:
            for line in iter(partial(stream.readline, MAX_LINE), ""):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{path}, line {number} has more than {MAX_LINE:,} characters. "
                        "Give each record a line of its own, as CSV and JSON Lines do."
                    )
                if not line.isascii():
                    line.encode()  # fails on an undecodable byte, which tells its line
                yield line.removeprefix(BYTE_ORDER_MARK) if number == 1 else line
                number += 1
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path}, line {number}: cannot be read as {encoding}. Mend that line, save the file "
            f"as UTF-8, or {ENCODING_REMEDY}"
        ) from error
