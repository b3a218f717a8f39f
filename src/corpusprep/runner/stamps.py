"""What each output was made from, kept in the results folder so that it travels with it.

A job's stamp is a digest of its call and of the stamps of the jobs before it, so it covers every
input, setting and line of code that led to its output. No time enters it, and no path but a
backbone's, which the score tables show.
"""

from collections.abc import Mapping
from pathlib import Path

from corpusprep.support.files import atomic
from corpusprep.support.hashing import digest


class Stamps:
    def __init__(self, results: Path) -> None:
        self.results = results

    def expected(self, call: str, inputs: Mapping[str, str]) -> str:
        """`inputs` maps each input file to the expected stamp of the job that makes it."""
        return digest([call, sorted((self._relative(file), s) for file, s in inputs.items())])

    def saved(self, output: str) -> str | None:
        path = self._path(output)
        return path.read_text("ascii", "replace") if path.exists() else None

    def save(self, output: str, stamp: str) -> None:
        with atomic(self._path(output)) as partial:
            partial.write_text(stamp, "ascii")

    def remove(self, output: str) -> None:
        self._path(output).unlink(missing_ok=True)

    def _path(self, output: str) -> Path:
        return self.results / "stamps" / f"{self._relative(output)}.stamp"

    def _relative(self, file: str) -> str:
        return str(Path(file).relative_to(self.results))
