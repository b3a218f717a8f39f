"""Which files of a folder, a glob or an archive make up a corpus."""

import glob
import os
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from corpusprep.corpora.archives import BROKEN_ARCHIVE, MAX_BYTES, check_access
from corpusprep.corpora.decoding import OPENERS
from corpusprep.corpora.source import NAMED_FORMATS
from corpusprep.corpora.tables.read import READERS, extension_of
from corpusprep.support.errors import InputError, say_once

ARCHIVE = re.compile(r"\.(zip|tgz|tar(\.(gz|bz2|xz))?)$", re.IGNORECASE)
# In a folder, the other two are more often notes and scripts than tables.
TABLE_EXTENSIONS = [extension for extension in READERS if extension not in (".txt", ".js")]
NOTE = re.compile(r"(readme|licen[cs]e)\b", re.IGNORECASE)

Parts = dict[Path, str]  # each file, and its name in messages


def list_files(path: Path) -> list[Path]:
    """What a glob matches. Or a folder's own tables; failing those, what lies deeper or packed."""
    if path.is_dir():
        own = _visible(path, "*")
        packed = [file for file in own if file.suffix.lower() in OPENERS and not extension_of(file)]
        archives = [file for file in own if is_archive(file)]
        return _tables(own) or _corpus_files(_visible(path, "**")) or archives or packed
    # The folders that exist are no pattern, whatever brackets their names hold.
    root = next(parent for parent in path.absolute().parents if parent.is_dir())
    return _visible(root, str(path.absolute().relative_to(root)))


def is_archive(file: Path) -> bool:
    """posts.csv.zip is none: it is a compressed table, and streams."""
    return bool(ARCHIVE.search(file.name)) and extension_of(file) not in READERS


@contextmanager
def open_parts(path: Path, files: Sequence[Path]) -> Iterator[Parts]:
    """Archives are unpacked for the while, since a table is read more than once."""
    if path.is_dir():
        is_deep = any(file.parent != path for file in files)
        present = _visible(path, "**") if is_deep else sorted(path.glob("[!.~]*"))
        unread = [str(file.relative_to(path)) for file in {*present} - {*files}]
        _name_unread(path, unread, "A glob can add them.")
    if not all(map(is_archive, files)):
        yield {file: str(file) for file in files}
        return
    with TemporaryDirectory(prefix="corpusprep-") as temporary:
        parts: Parts = {}
        root = os.path.commonpath([file.parent for file in files])
        for archive in files:
            folder = Path(temporary, ARCHIVE.sub("", os.path.relpath(archive, root or ".")))
            _unpack(archive, folder)
            parts |= {f: f"{archive}/{f.relative_to(folder)}" for f in _visible(folder, "**")}
        chosen = _corpus_files(sorted(parts))
        if not chosen:
            raise no_corpus(path)
        unread = [os.path.relpath(parts[file], path) for file in {*parts} - {*chosen}]
        _name_unread(path, unread, "To read them, unpack the archive.")
        yield {file: parts[file] for file in chosen}


def no_corpus(path: Path) -> InputError:
    return InputError(
        f"{path} holds no table ({', '.join(TABLE_EXTENSIONS)}), and no folder of .txt files for "
        "each class. Give a table of another kind by its own name, or by a glob. "
        f"If it is one of the named corpora, give its format: {', '.join(NAMED_FORMATS)}."
    )


def _visible(root: Path, pattern: str) -> list[Path]:
    check_access(root)  # `glob` gives no ./ for a folder that we may not enter
    for folders in Path(f"{pattern}/*" if pattern.endswith("**") else pattern).parents:
        for folder in _matches(root, f"{folders}/"):
            check_access(folder)
    found = _matches(root, pattern)
    return sorted(file for file in found if file.is_file() and file.name[0] not in ".~")


def _matches(root: Path, pattern: str) -> list[Path]:
    names = glob.glob(pattern, root_dir=root, recursive=True)
    return [root / name for name in names if "__MACOSX" not in name]


def _tables(files: Sequence[Path]) -> list[Path]:
    return [file for file in files if extension_of(file) in TABLE_EXTENSIONS]


def _corpus_files(files: Sequence[Path]) -> list[Path]:
    """The tables, or the texts in folders side by side, whichever are more."""
    texts = [file for file in files if file.suffix.lower() == ".txt" and not NOTE.match(file.name)]
    root = Path(os.path.commonpath([file.parent for file in texts] or [Path()]))
    return max(_tables(files), [file for file in texts if file.parent != root], key=len)


def _name_unread(path: Path, unread: list[str], remedy: str) -> None:
    if unread:
        names = ", ".join(sorted(unread)[:10])
        more = f" and {len(unread) - 10:,} more" if len(unread) > 10 else ""
        say_once(f"Not read in {path}: {names}{more}. {remedy}")


def _save(stream: IO[bytes], folder: Path, name: str) -> None:
    """A copy. tarfile would make hard links, which change with a later member of the same name."""
    if ".." in Path(name).parts:
        raise tarfile.TarError(f"{name} lies outside it")
    file = folder / name.lstrip("/")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as copy:
        shutil.copyfileobj(stream, copy)


def _unpack(archive: Path, folder: Path) -> None:
    def check(size: int) -> None:
        if size > MAX_BYTES:
            raise InputError(
                f"{archive} expands to more than {MAX_BYTES // 2**30} GiB. "
                "Unpack it, and give the folder."
            )

    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as packed:
                check(sum(info.file_size for info in packed.infolist()))
                packed.extractall(folder)
        else:
            with tarfile.open(archive) as tar:
                size = 0
                for member in tar:
                    check(size := size + member.size)
                    if (member.isfile() or member.islnk()) and (stream := tar.extractfile(member)):
                        _save(stream, folder, member.name)
    except (*BROKEN_ARCHIVE, KeyError) as error:  # which is for a link to no member
        raise InputError(
            f"{archive} cannot be unpacked ({error}). "
            "Copy or download it again, or unpack it yourself and give the folder."
        ) from error
