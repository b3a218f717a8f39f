"""Importing one module of a library without the rest of it."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any


def import_alone(*names: str) -> list[Any]:
    """Skip the packages above them: TextBlob's and scikit-learn's take two seconds to load SciPy.

    Each may import those before it. A later, ordinary import finds no trace of this one.
    """
    borrowed = [name for name in names if name not in sys.modules]
    for name in borrowed:
        library, *packages, _ = name.split(".")
        found: Any = importlib.util.find_spec(library)
        spec: Any = PathFinder.find_spec(name, [str(Path(found.origin).parent.joinpath(*packages))])
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return [sys.modules.pop(name) if name in borrowed else sys.modules[name] for name in names]
