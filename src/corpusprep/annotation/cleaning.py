"""What normalization and sentiment share: one spelling of each character, and no contractions."""

import regex
from contractions import contractions_dict

from corpusprep.support.nfkc import nfkc

INVISIBLE = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]")
APOSTROPHE = regex.compile("[’‘‛ʼ´`＇′]")
APOSTROPHE_WORD = regex.compile(r"(?i)(?<![\p{L}\p{M}\p{N}])(?:\p{L}++(?:'\p{L}++)+|cannot\b)")
# The table's other entries are slang and months, which corrupt news ("U.S." -> "you.s."), and
# forms such as 'cause, which cannot be told from a word in single quotes.
EXPANSIONS = {
    short.lower(): long.lower().replace("cannot", "can not")
    for short, long in contractions_dict.items()
    if "'" in short.strip("'") and short.lower() != "o'clock"
} | {"cannot": "can not"}
SUFFIXES = {"n't": "not", "'ll": "will", "'ve": "have", "'re": "are"}


def clean(text: str) -> str:
    """Drop invisible characters, decontract and lower-case. `text` is already without markup."""
    text = text.replace("’", "'")  # in most texts the only character that needs the steps below
    if not text.isascii() or "`" in text:
        text = nfkc(APOSTROPHE.sub("'", INVISIBLE.sub("", text)))
        # NFKC can itself bring an apostrophe out, as it does from ŉ.
        text = APOSTROPHE.sub("'", text)
    if "'" in text or "cannot" in text.lower():
        text = APOSTROPHE_WORD.sub(lambda word: _expand(word[0]), text)
    return text.lower()


def _expand(word: str) -> str:
    if word.endswith("'s") and word[:-2].isupper():
        return word  # an acronym's possessive: the WHO's advice
    stem = word.lower()
    endings: list[str] = []
    while stem not in EXPANSIONS and stem[-3:] in SUFFIXES and len(stem) > 3 and len(endings) < 3:
        stem, endings = stem[:-3], [SUFFIXES[stem[-3:]], *endings]
    return " ".join([EXPANSIONS.get(stem, stem), *endings])
