"""The files of a corpus, read alike from a folder, a zip, a tar archive or a single file."""

import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression.zstd import ZstdError
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from corpusprep.corpora.decoding import decode
from corpusprep.corpora.source import Source, fold_case
from corpusprep.corpora.tables.delimited import read_delimited
from corpusprep.corpora.tables.header import missing_column
from corpusprep.corpora.tables.json_files import parse_json
from corpusprep.support.errors import InputError

# Ten times the largest of the named corpora, counting only the files that a reader takes.
MAX_BYTES = 2 * 2**30
# zipfile raises RuntimeError for a password, and for a method that it lacks.
BROKEN_ARCHIVE = (
    OSError,
    EOFError,
    RuntimeError,
    tarfile.TarError,
    ZstdError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
)

Entry = tuple[str, int, Callable[[], bytes]]  # name, size, and how to read it
RawRecords = Iterator[tuple[str, dict[str, Any]]]  # a place for errors to name, and cells by column


@dataclass(frozen=True)
class Member:
    """One file of a corpus. `match` is that of the format's PATTERN on the file's path."""

    name: str
    match: re.Match[str]
    content: bytes
    source: Source

    def text(self) -> str:
        return decode(self.content, self.name, self.source)

    def json_object(self, *keys: str) -> dict[str, Any]:
        value = parse_json(self.content, self.name)
        if not isinstance(value, dict) or any(key not in value for key in keys):
            raise InputError(
                f"{self.name} is not a JSON object with {list(keys)}. Fetch it again, or remove it."
            )
        return value

    def csv_rows(self, *columns: str) -> RawRecords:
        """The header is lower-cased, found by the first of `columns`, and must have them all."""
        text = self.text()
        for batch in read_delimited(lambda: io.StringIO(text, newline=""), self.name, columns[0]):
            names = [fold_case(name) for name in batch.table.column_names]
            if missing := [column for column in columns if column not in names]:
                raise missing_column(self.name, "format", missing[0], names)
            yield from zip(batch.places, batch.table.rename_columns(names).to_pylist(), strict=True)


def read_members(source: Source, pattern: str) -> Iterator[Member]:
    """Yield the files whose path ends in `pattern`, in no set order, unpacking nothing."""
    path, total = source.path, 0
    try:
        for name, size, read in _entries(path):
            if match := _match(pattern, name):
                if (total := total + size) > MAX_BYTES:
                    raise InputError(
                        f"{path} expands to more than {MAX_BYTES // 2**30} GiB, far more than this "
                        "format holds. Check the path, or give the corpus as a table."
                    )
                yield Member(name, match, read(), source)
    except BROKEN_ARCHIVE as error:
        raise InputError(f"{path} cannot be read ({error}). Copy or download it again.") from error


def list_files(path: Path, pattern: str) -> list[Path]:
    """The files on disk that `read_members` would open."""
    if not path.is_dir():
        return [path]
    return sorted(Path(name) for name in _walk(path) if _match(pattern, name))


def _match(pattern: str, name: str) -> re.Match[str] | None:
    # Archives made on a Mac hold a ._ twin of every file.
    if "/._" in f"/{name}":
        return None
    return re.search(f"(?:^|/)(?:{pattern})$", name, re.IGNORECASE)


def check_access(folder: str | Path) -> None:
    """`os.walk` and `glob` pass over a folder that is closed to us, and its rows would be lost."""
    if not os.access(folder, os.R_OK | os.X_OK):
        raise InputError(
            f"You may not read the folder {folder}, which could hold part of the corpus. "
            "Mend its permissions, or give a path that leaves it out."
        )


def _walk(folder: Path) -> Iterator[str]:
    check_access(folder)
    for parent, folders, names in os.walk(folder.resolve(), followlinks=True):
        for name in folders:
            check_access(f"{parent}/{name}")
        yield from (f"{parent}/{name}" for name in names)


def _entries(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        for name in _walk(path):
            if os.path.isfile(name):
                yield name, os.path.getsize(name), Path(name).read_bytes
    elif path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                yield f"{path}/{info.filename}", info.file_size, partial(archive.read, info)
    elif ".tar" in path.suffixes or path.suffix == ".tgz":
        with tarfile.open(path) as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield f"{path}/{member.name}", member.size, stream.read
    else:
        yield str(path), path.stat().st_size, path.read_bytes
