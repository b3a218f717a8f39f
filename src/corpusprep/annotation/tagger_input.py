"""What the tagger is given: the visible text, with emoji and hashtags as words.

Its tokenizer knows no emoji, and folds the letter case that parts a hashtag's words.
"""

from collections.abc import Iterable

import pyarrow as pa
import regex

from corpusprep.annotation.markup import rewrite_matching, visible_text

# Unicode's names describe the picture, not the feeling: 😡 is a "pouting face".
EMOJI = {
    "angry": "😠😡🤬👿😤💢🖕😾",
    "annoyed": "😒🙄😑👎🤦",
    "hopeful": "🤞",
    "disgusting": "🤢🤮💩",
    "scared": "😨😰😱😧🙀",
    "worried": "😟😬😓",
    "happy": "😀😃😄😁😊☺🙂😺😸🤗🥳🎉🎊🙌🤩",
    "haha": "😂🤣😆😹",
    "love": "😍🥰😘😻❤♥💕💖💗💓💞💘💙💚💛💜🧡",
    "sad": "😢😭😞😔☹🙁😥😿💔😩😫😣😖",
    "surprised": "😮😯😲😳🤯",
    "good": "👍👏👌",
}
WORDS = {emoji: word for word, group in EMOJI.items() for emoji in group}
ANY_EMOJI = f"[{''.join(WORDS)}]"
# With skin tones and joined signs, or the tokenizer would read those as unknown words.
EMOJI_RUN = regex.compile(rf"(?:{ANY_EMOJI}(?:[\ufe0f\p{{Emoji_Modifier}}]|\u200d\p{{So}})*+)++")
HASHTAG = regex.compile(r"(?<![\w/])#(\w++)")
WORD_START = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")


def tagger_input(texts: Iterable[str] | pa.ChunkedArray) -> list[str]:
    if not isinstance(texts, pa.ChunkedArray):
        texts = pa.chunked_array([list(texts)], pa.large_string())
    return rewrite_matching(visible_text(texts), f"#|{ANY_EMOJI}", _spelt_out).to_pylist()


def _spelt_out(text: str) -> str:
    return EMOJI_RUN.sub(_emoji_words, HASHTAG.sub(_hashtag_words, text))


def _emoji_words(run: "regex.Match[str]") -> str:
    words = dict.fromkeys(WORDS[emoji] for emoji in run[0] if emoji in WORDS)
    return f" {' '.join(words)} "


def _hashtag_words(hashtag: "regex.Match[str]") -> str:
    words = WORD_START.sub(" ", hashtag[1])
    return words if " " in words else hashtag[0]
