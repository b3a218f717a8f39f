"""Fetching a corpus from its address."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit
from urllib.request import urlopen

from tqdm import tqdm

from corpusprep.corpora.read import read_records
from corpusprep.corpora.source import Source
from corpusprep.support.errors import InputError
from corpusprep.support.files import atomic

TIMEOUT_SECONDS = 30


def downloaded_path(folder: Path, urls: Sequence[str]) -> Path:
    """One address is read as that file, and several as a folder."""
    return folder / _file_name(urls[0]) if len(urls) == 1 else folder


def download(source: Source, urls: Sequence[str], rows: int | None, folder: Path) -> None:
    """`folder` appears only once its files have been read and their rows counted."""
    if len(set(map(_file_name, urls))) < len(urls):
        raise InputError(f"Two of {', '.join(urls)} end in the same file name.")
    with atomic(folder) as partial:
        partial.mkdir()
        for url in urls:
            try:
                _fetch(url, partial / _file_name(url))
            except (OSError, HTTPException) as error:
                raise InputError(f"{url} cannot be downloaded ({error}).") from error
        found = sum(map(len, read_records(replace(source, path=downloaded_path(partial, urls)))))
        if rows is not None and found != rows:
            raise InputError(f"{', '.join(urls)} gave {found:,} rows, where {rows:,} are expected.")


def _fetch(url: str, path: Path) -> None:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response, path.open("wb") as file:
        size = response.length
        with tqdm.wrapattr(file, "write", total=size, desc=path.name, delay=2) as counted:
            shutil.copyfileobj(response, counted)
        if size is not None and file.tell() != size:
            raise OSError("the connection closed early")


def _file_name(url: str) -> str:
    return PurePosixPath(urlsplit(url).path).name or "download"
