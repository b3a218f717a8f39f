"""What a reader would see of a text: no HTML, no escaped line breaks and no mojibake."""

import html
import html.entities
import re
from html.parser import HTMLParser

import pyarrow as pa

from corpusprep.support.chunks import rewrite_matching

LINES = {"br", "dd", "div", "dt", "li", "tr"}
PARAGRAPHS = {"article", "aside", "blockquote", "dl", "figcaption", "figure", "footer", "header"}
PARAGRAPHS |= {"h1", "h2", "h3", "h4", "h5", "h6", "hr", "nav", "ol", "p", "pre", "section"}
PARAGRAPHS |= {"table", "title", "ul"}
BREAKS = {"td": " ", "th": " "} | dict.fromkeys(LINES, "\n") | dict.fromkeys(PARAGRAPHS, "\n\n")
UNSEEN = {"script", "style"}
INLINE = {"a", "b", "body", "code", "del", "em", "font", "html", "i", "iframe", "img", "mark"}
INLINE |= {"small", "span", "strong", "sub", "sup", "u"}
ELEMENT = "|".join(sorted({*BREAKS, *UNSEEN, *INLINE}))
# Plain text has angle brackets too, as in "a <b and c> d", "<name>" and the sarcastic "</s>".
SIGN_OF_HTML = re.compile(
    rf"""(?ai)</(?:{ELEMENT})>|<(?:br|hr|p)\s*+/?>|<(?:{ELEMENT})\s++[\w-]++=["'\w]"""
)
ATTRIBUTE = r"""\s++[\w:.-]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))?+"""
TAG_OR_MARK = re.compile(
    rf"(?ai)(</?[a-z][a-z0-9:-]*+(?:{ATTRIBUTE})*+\s*+/?>|<!--[^<]*?-->|<!doctype[^<>]*+>)|[<&]"
)
ENTITY = re.compile(r"&(?:amp;)*+(#?[0-9A-Za-z]{1,32};)?")

# C:\new and \\host\news start paths, but "Plan B:\nLeave" does not. Folders may have spaces.
DRIVE, HOST = r"(?:\b|(?<=\\n))[A-Za-z]:(?!\\r\\n|\\+n[^a-z])\\", r"(?<!\S)\\\\\w\w++\\\w"
PATH = rf"(?:{DRIVE}|{HOST})\S*+(?: [A-Z(]\S*+)*+"
PATH_OR_BREAK = re.compile(rf"({PATH})|(?:\\{{1,2}}r)?\\{{1,2}}n")

# UTF-8's continuation bytes, as Latin-1 and Windows-1252 show them. A sign of mojibake needs a
# character that normalization removes, or normalizing twice could repair what was never broken.
TRAILING_MARKS, TRAILING_LETTERS = "\x80-\xbf€‚„…†‡‰Š‹ŒŽ‘’“”•–—˜™›Ÿ", "ƒˆšœž"
SIGN_OF_MOJIBAKE = re.compile(
    f"[Â-Þ][{TRAILING_LETTERS}]|[Â-ô][{TRAILING_LETTERS}]{{0,2}}[{TRAILING_MARKS}]|[ÂÃ] "
    "|[\x80-\x84\x86-\x9f]"  # Windows-1252 read as Latin-1
    "|‚Ä|√[^ -~]|\uf8ffü|вЂ|Р[°µѕё]|ΓÇ"  # UTF-8 read as Mac Roman, Windows-1251 or code page 437
)
# ftfy can take quadratic time, so it gets pieces, cut between words or else between characters.
PIECE = re.compile(
    rf"(?s).{{1,400}}(?: |\Z)|.{{1,400}}(?![{TRAILING_MARKS}{TRAILING_LETTERS}])|.{{1,400}}"
)

SUSPICIOUS = rf"<[/A-Za-z]|&#?[0-9A-Za-z]+;|\\n|{SIGN_OF_MOJIBAKE.pattern}"


def visible_text[Column: (pa.Array, pa.ChunkedArray)](texts: Column) -> Column:
    """`visible` of each text. Few need it, and one quick scan finds those."""
    return rewrite_matching(texts, SUSPICIOUS, visible)


def visible(text: str) -> str:
    if "\\n" in text:
        text = PATH_OR_BREAK.sub(lambda found: found[1] or "\n", text)
    if "<" in text and SIGN_OF_HTML.search(text):
        text = _without_tags(text)
    if "&" in text:
        text = ENTITY.sub(_decode_entity, text)
    if not text.isascii() and SIGN_OF_MOJIBAKE.search(text):
        text = "".join(map(_repair_encoding, PIECE.findall(text)))
    return text


class _TextCollector(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.gap = ""  # the widest break since the last words
        self.unseen = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.unseen = tag in UNSEEN
        if tag == "br":
            self.gap = "\n\n" if "\n" in self.gap else "\n"
        else:
            self._widen_gap(tag)

    def handle_endtag(self, tag: str) -> None:
        self.unseen = False
        self._widen_gap(tag)

    def handle_data(self, data: str) -> None:
        if not self.unseen and not (self.gap and data.isspace()):
            self.pieces += [self.gap, data]
            self.gap = ""

    def set_cdata_mode(self, elem: str, **options: bool) -> None:
        """The parser would take the tags within an iframe or a title for text too."""
        if elem in UNSEEN:
            super().set_cdata_mode(elem, **options)

    def _widen_gap(self, tag: str) -> None:
        self.gap = max(self.gap, BREAKS.get(tag, ""), key=["", " ", "\n", "\n\n"].index)


def _without_tags(text: str) -> str:
    """The parser gets whole tags only: it takes quadratic time on broken ones."""
    collector = _TextCollector()
    collector.feed(TAG_OR_MARK.sub(lambda found: found[1] or html.escape(found[0]), text))
    collector.close()
    return "".join(collector.pieces).strip(" \t\r\n")


def _decode_entity(entity: re.Match[str]) -> str:
    """Decode `&gt;` and a twice-escaped `&amp;gt;`, but not the `&not` in "this&nothing"."""
    name = entity[1] or ""
    known = name.startswith("#") or name in html.entities.html5
    return html.unescape(f"&{name}") if known else f"&{name}"


def _repair_encoding(text: str) -> str:
    from ftfy import fix_encoding

    return fix_encoding(text) if SIGN_OF_MOJIBAKE.search(text) else text
