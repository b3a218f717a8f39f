"""Hiding handles, e-mail addresses, phone numbers and speakers. That is not anonymity."""

import pyarrow as pa
import pyarrow.compute as pc

from corpusprep.annotation.markup import visible_text
from corpusprep.corpora.source import fold_case

# In order, as patterns for RE2, which has no look-behind: group 1 is what stands before.
NUMBER_START = r"(^|[^\pL\pN_$€£/.,-]|[^\pN/][.,/-]|PHONE[.,/-])"
GAP = r"[ .\p{Pd}]"
PHONE = (
    r"(?:\+|00)[1-9](?:[ .()\p{Pd}]{0,2}\d){8,14}"  # +44 20 7946 0958
    rf"|(?:1{GAP})?(?:\(\d{{3}}\){GAP}?|\d{{3}}{GAP})\d{{3}}{GAP}\d{{4}}"  # (202) 555-0143
    r"|\(?0[1-9]\d{0,3}\)?[ /-]?\d{3,4}[ -]?\d{3,4}"  # 020 7946 0958
    r"|0[1-9](?:[ .]\d\d){4}"  # 01 23 45 67 89
    r"|[6-9]\d{4}[ -]\d{5}|1?[2-9]\d\d[1-9]\d{6}"  # 98765 43210, and 2025550143
)
PROFILES = (
    r"(?:twitter|x|instagram|facebook|tiktok|linkedin)\.com|reddit\.com/u(?:ser)?|(?:t|wa)\.me"
)
MASKS = (
    (rf"(?i)(\b(?:{PROFILES}))/[^\s)>\"]*[^\s)>\".,;:!?]", r"\1/user"),
    (r"(^|[^\pL\pN_])@\w[\w.]*@[\w-]+(?:\.[\w-]+)+", r"\1@user"),  # Mastodon's @name@server
    (r"[\pL\pN_%+-][\pL\pN_.%+'-]*@[\pL\pN-]+(?:\.[\pL\pN-]+)*\.\pL{2,}", "EMAIL"),
    (r"(^|[^\pL\pN]|\b[RM]T)[@＠][\pL\pN_](?:[\pL\pN_.-]*[\pL\pN_])?", r"\1@user"),
    (r"@user(?:@[\pL\pN_]+)+", "@user @user"),  # the first took the character before the second
    (r"((?:^|[^\w/])/?u/)[\w-]+", r"\1user"),
    *[(NUMBER_START + rf"(?:{PHONE})(?:\b|x\d+)", r"\1PHONE")] * 2,  # for two in a row
)
MAY_NEED_MASKS = r"(?i)[@＠]|\d[ .()/\p{Pd}]{0,2}\d\d|u/|\.(?:com|me)/"


def mask_texts(texts: pa.ChunkedArray) -> pa.Array:
    """Markup goes first, since it can stand inside a handle."""
    seen = visible_text(texts).combine_chunks()
    suspect = pc.match_substring_regex(seen, MAY_NEED_MASKS).fill_null(False)
    masked = seen.filter(suspect)
    for pattern, replacement in MASKS:
        masked = pc.replace_substring_regex(masked, pattern, replacement)
    return pc.replace_with_mask(seen, suspect, masked)


class Pseudonyms:
    """Numbers in order of appearance. Unlike a hash of the name, they cannot be looked up."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.numbers: dict[str, int] = {}

    def replace(self, names: pa.ChunkedArray, any_case: bool) -> pa.Array:
        encoded = names.combine_chunks().dictionary_encode()
        keys = [fold_case(name) if any_case else name for name in encoded.dictionary.to_pylist()]
        numbers = [self.numbers.setdefault(key, len(self.numbers) + 1) for key in keys]
        return pa.array([f"{self.kind}_{n}" for n in numbers], pa.string()).take(encoded.indices)
