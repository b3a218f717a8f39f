"""Opening a text file, compressed or not, in the encoding that it was saved in."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

from corpusprep.corpora.source import Source
from corpusprep.support.errors import InputError, say

# With every encoding to choose from, chardet takes small English files for Greek or DOS.
ENCODINGS = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "mac-roman", "cp1250", "cp1251", "cp1256", "gb18030", "big5", "cp932", "cp949"),
)
HEAD_LINES, SAMPLE_LINES, SAMPLE_BYTES = 3, 20, 2**16
MAX_LINE = 2**28
ZSTD_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # 2 GiB, as Reddit's dumps have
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
    ".zst": partial(zstd.open, options=ZSTD_WINDOW),
}


def open_bytes(path: Path) -> Any:
    return OPENERS.get(path.suffix.lower(), partial(Path.open, mode="rb"))(path)


def detect_encoding(stream: IO[bytes], name: str, corpus: Path) -> str:
    """The user is told of any but UTF-8, once for each corpus."""
    sample = _sample(stream)
    encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"] or "utf-8"
    if encoding != "utf-8" and (corpus, encoding) not in _announced:
        _announced.add((corpus, encoding))
        text = sample.decode(encoding, "replace").removeprefix(BYTE_ORDER_MARK)
        excerpt = re.search(r".{0,20}[^\x00-\x7f].{0,20}", text)
        example = f", as in {excerpt[0].strip()!r}" if excerpt else ""
        say(f"Reading {name} as {encoding}{example}. If that is wrong, {ENCODING_REMEDY}")
    return encoding


def decode(content: bytes, name: str, source: Source) -> str:
    """The text of a file that is read whole."""
    encoding = source.encoding or detect_encoding(io.BytesIO(content), name, source.path)
    try:
        return content.decode(encoding).removeprefix(BYTE_ORDER_MARK)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name} cannot be read as {encoding} ({error}). "
            f"Save the file as UTF-8, or {ENCODING_REMEDY}"
        ) from error


def _sample(stream: IO[bytes]) -> bytes:
    """A file's first lines and its first that are not plain ASCII; nothing if it has none."""
    lines = iter(partial(stream.readline, MAX_LINE), b"")
    head = b"".join(islice(lines, HEAD_LINES))
    if b"\0" in head[:4]:  # UTF-16 and UTF-32 cannot be cut into lines as bytes
        return head + stream.read(SAMPLE_BYTES)
    accented = (line for line in lines if not line.isascii())
    sample = head + b"".join(islice(accented, SAMPLE_LINES))
    return b"" if sample.isascii() else sample


def read_lines(path: Path, encoding: str, name: str) -> Iterator[str]:
    """Yield a file's lines with their endings, and without its byte-order mark."""
    number = 1
    try:
        with io.TextIOWrapper(open_bytes(path), encoding, "surrogateescape", newline="") as stream:
            for line in iter(partial(stream.readline, MAX_LINE), ""):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{name}, line {number} has more than {MAX_LINE:,} characters. "
                        "Give each record a line of its own, as CSV and JSON Lines do."
                    )
                if not line.isascii():
                    line.encode()  # fails on an undecodable byte, which tells its line
                yield line.removeprefix(BYTE_ORDER_MARK) if number == 1 else line
                number += 1
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{name}, line {number}: cannot be read as {encoding}. Mend that line, save the file "
            f"as UTF-8, or {ENCODING_REMEDY}"
        ) from error
