"""The files that ship beside the code: the workflow and the tagger's weights."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package, and a checkout at its top.
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
TAGGER_WEIGHTS = ROOT / "models" / "emotion.safetensors"
PLAIN_HEADLINES = PACKAGE / "emotion" / "training" / "plain_headlines.csv"
ROBERTA = "FacebookAI/roberta-base"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# The tagger is built on this commit, so the name means it wherever the hub's `main` moves.
MINILM_REVISION = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
