"""Unicode's NFKC form, without quadratic time on a long run of combining marks."""

import re
import unicodedata
from itertools import groupby

# No character below U+0300 is a combining mark, or decomposes into marks alone.
LONG_RUN = re.compile(r"[^\x00-\u02ff]{100,}")


def nfkc(text: str) -> str:
    """`unicodedata` orders marks by insertion sort, so it is given long runs already in order."""
    if len(text) >= 100 and not text.isascii():
        text = LONG_RUN.sub(_decomposed_in_order, text)
    return unicodedata.normalize("NFKC", text)


def _decomposed_in_order(run: re.Match[str]) -> str:
    decomposed = "".join(unicodedata.normalize("NFKD", character) for character in run[0])
    groups = groupby(decomposed, lambda character: unicodedata.combining(character) > 0)
    return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)
