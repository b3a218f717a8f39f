"""How a rule calls into the package. The other end is runner.step."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from corpusprep.support.code import source_digest

STEP = "{PYTHON:q} -m corpusprep.runner.step {params.call:q} {params.files:q} {log:q}"


def call(function: str, /, watch: Any = None, **settings: Any) -> Callable[[Any], str]:
    """A rule's `params.call`. Any value may be a function of the wildcards.

    It goes into the job's stamp, so the rule reruns when a setting changes, or `watch`, or the
    function's code, or any code of ours that it imports. A path belongs in `files`, and a digest of
    what lies there in `watch`.
    """

    def encode(wildcards: Any) -> str:
        given = {"watch": watch, **settings}
        values = {name: v(wildcards) if callable(v) else v for name, v in given.items()}
        name = f"corpusprep.{function}"
        watched = [source_digest(name), values.pop("watch")]
        return as_json({"function": name, "settings": values, "watched": watched})

    return encode


def files(*names: str, **extra: Any) -> Callable[[Any, Any, Any], str]:
    """A rule's `params.files`: the named inputs and outputs, and values that must not rerun it."""

    def encode(wildcards: Any, input: Any, output: Any) -> str:
        named = {**dict(input.items()), **dict(output.items())}
        values = {name: v(wildcards) if callable(v) else v for name, v in extra.items()}
        return as_json({name: named[name] for name in names} | values)

    return encode


def as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=_plain)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else asdict(value)
