"""The splits of a corpus that brings none."""

from corpusprep.support.hashing import unit_hash


def hashed_split(key: str) -> str:
    """70/10/20 by a hash of the group or the normalized text, so new rows move no old ones."""
    position = unit_hash(key)
    return "train" if position < 0.7 else "valid" if position < 0.8 else "test"
