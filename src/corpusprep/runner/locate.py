"""Finding each corpus on disk, downloading it, or going on without it."""

import os
from pathlib import Path

from corpusprep.config import CorpusSection
from corpusprep.corpora.download import download, downloaded_path
from corpusprep.corpora.read import source_files
from corpusprep.corpora.source import Source
from corpusprep.support.errors import InputError, say
from corpusprep.support.hashing import digest


def locate(
    name: str, corpus: CorpusSection, data: Path, downloads: Path, fetch: bool
) -> Source | None:
    """Return None for a corpus that is not there and is optional, or is yet to be downloaded."""
    source = corpus.source(Path(os.path.normpath(data / corpus.path.expanduser())))
    try:
        source_files(source)
        return source
    except InputError as error:
        problem = error
    if corpus.url:
        folder = downloads / digest(corpus.url)
        try:
            if fetch and not folder.exists():
                say(f"Downloading {name} from {', '.join(corpus.url)}. {corpus.terms}")
                download(source, corpus.url, corpus.rows, folder)
            return corpus.source(downloaded_path(folder, corpus.url)) if folder.exists() else None
        except InputError as error:
            problem = InputError(f"{error} Fetch it yourself, and put it at {source.path}.")
    if not corpus.optional:
        raise InputError(f"corpora.{name}: {problem} {corpus.terms}".strip())
    if fetch:
        say(f"Going on without {name}: {problem} {corpus.terms}")
    return None
