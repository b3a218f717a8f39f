"""Importing one module of a library without the rest of it."""

import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any


def import_alone(name: str) -> Any:
    """Skip the packages above it: TextBlob's and scikit-learn's take two seconds to load SciPy."""
    if name not in sys.modules:
        library, *packages, _ = name.split(".")
        found: Any = importlib.util.find_spec(library)
        spec: Any = PathFinder.find_spec(name, [str(Path(found.origin).parent.joinpath(*packages))])
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]
