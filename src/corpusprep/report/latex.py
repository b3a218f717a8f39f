"""A table for pdflatex, with no package but booktabs."""

import re
import unicodedata
from collections.abc import Sequence

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "→": r"$\to$", "−": "$-$", "\n": " ", "\r": " "}
)
# What LaTeX's default font encoding has, beyond ASCII: these, and Latin letters with these accents.
KNOWN = "‘’“”–—…ßæÆøØœŒ£©°"
ACCENTED = re.compile("[A-Za-z][\u0300-\u0303\u0308\u030a\u0327]")
LAST_ACCENTED = "\u017f"
LONG_CELL = 48


def tabular(header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
    """Numbers have equal decimals and stand flush right, so their points are aligned."""
    kinds = ""
    for index, is_number in enumerate(numeric):
        is_long = any(len(row[index]) > LONG_CELL for row in rows)
        kinds += "r" if is_number else "p{6cm}" if is_long else "l"
    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in [header, *rows])
    lines = [rf"\begin{{tabular}}{{{kinds}}}", r"\toprule", head, r"\midrule", *body]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def escape(text: str) -> str:
    """pandas' own escaping lets < > and a leading [ through, and any script that has no font."""
    return re.sub(r"[^\x00-\x7f]", _spell, text.translate(ESCAPES))


def _spell(found: re.Match[str]) -> str:
    character = found[0]
    is_accented = ACCENTED.fullmatch(unicodedata.normalize("NFD", character))
    if character in KNOWN or (is_accented and character <= LAST_ACCENTED):
        return character
    return f"{{[}}U+{ord(character):04X}]"
