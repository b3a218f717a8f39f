"""What our tagger reads: emoji, emoticons and hashtags as words, and no links or handles.

Its tokenizer knows no emoji, and folds the letter case that parts a hashtag's words. No rule here
looks past a space, so a text can be rewritten word by word.
"""

import pyarrow as pa
import pyarrow.compute as pc
import regex

from corpusprep.support.chunks import cached, rewrite_matching
from corpusprep.support.links import LINK
from corpusprep.support.nfkc import nfkc

# Unicode's names describe the picture, not the feeling: 😡 is a "pouting face". A bare
# "happy" or "love" is often a greeting, which the tagger finds neutral.
EMOJI = {
    "angry": "😠😡🤬👿😤💢🖕😾🗯",
    "annoyed": "😒🙄😑👎🤦🤡",
    "i hope": "🤞🙏",
    "disgusting": "🤢🤮💩",
    "scared": "😨😰😱😧😦🙀🫣",
    "worried": "😟😬😓",
    "so happy": "😀😃😄😁😊☺🙂😺😸🤗😇😌😎😋😉😜😝😛🤪💃🕺",
    "hooray": "🥳🎉🎊🙌🤩🎂🎈🥂🍾🏆",
    "haha": "😂🤣😆😹😅",
    "love it": "😍🥰😘😗😙😚😻❤♥❣💕💖💗💓💞💘💝💙💚💛💜🧡🤍🫶💋",
    "sad": "😢😭😞😔☹🙁😥😪😿💔😩😫😣😖😕🥺🥲🥀",
    "surprised": "😮😯😲😳🤯🫢⁉",
    "well done": "👍👏👌💯💪",
    "i trust you": "🤝",
}
EMOTICONS = {
    "angry": ">:( >:-( >:[ :@ :-@",
    "annoyed": "-_- -.- :/ :-/ :\\ :-\\",
    "so happy": ":) :-) =) :] =] (: :D :-D =D ;) ;-) ;D :P :-P :p :-p ;P ;p ^_^ ^^ ^.^ :')",
    "haha": "xD XD",
    "love it": "<3 :* :-*",
    "sad": ":( :-( =( :[ =[ :'( :'-( ;( </3 T_T ;_; :c",
    "surprised": ":O :-O :o :-o O_O o_O O_o o.O O.o",
}
FEELINGS = {emoji: word for word, group in EMOJI.items() for emoji in group}
FEELINGS |= {face: word for word, group in EMOTICONS.items() for face in group.split()}

STYLED = regex.compile("[\U0001d400-\U0001d7ff\uff01-\uff5e]+")  # bold or wide letters
# Corpora come with their links and handles masked, too.
UNREAD = regex.compile(
    rf"{LINK.pattern}|(?<!\w)@\w++:?|<(?:url|user)>|(?<!\S)(?:https?|httpurl|(?-i:RT|URL)):?(?!\S)"
)
# With its skin tone and joined signs. Left in place, one makes the word beside it unknown.
PICTURE = r"[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}]"
EMOJI_RUN = regex.compile(rf"(?:{PICTURE}[\ufe0f\u200d]*+)++")
FACES = sorted((face for face in FEELINGS if face.isascii()), key=len, reverse=True)
# Only the plainest faces may touch the word before them: "Re:O" and "file:/" hold none.
EMOTICON = regex.compile(
    rf"(?:(?<!\S)|(?<=[\p{{L}}!?.])(?=:-?[()]|<3))({'|'.join(map(regex.escape, FACES))})"
    r"(?:[()D3]|<3)*+(?![^\s.,!?])"
)
HASHTAG = regex.compile(r"(?<![\w/])#(?=\w*?\p{L})(\w++)")
WORD_START = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|_")
# For Arrow's regular expressions, which sort out most chunks far sooner than the rules above.
ONLY_LINK_OR_HANDLE = r"^(?:https?://\S*|@\w+:?)$"
MAY_CHANGE = r"(?i)[@#/<=^_;\\]|[^\x00-\x7f’‘“”…]|:\S|\(:|rt:?$|http|url|www|xd|[o-]\.[o-]"


def plain_words_of_chunks(chunks: pa.Array) -> pa.Array:
    """`plain_words` of each of these texts without spaces."""
    chunks = pc.if_else(pc.match_substring_regex(chunks, ONLY_LINK_OR_HANDLE), "", chunks)
    return rewrite_matching(chunks, MAY_CHANGE, _remembered_words)


def plain_words(text: str) -> str:
    text = STYLED.sub(lambda letters: nfkc(letters[0]), text)
    text = EMOJI_RUN.sub(_emoji_words, UNREAD.sub(" ", text))
    text = EMOTICON.sub(lambda face: f" {FEELINGS[face[1]]} ", text)
    text = HASHTAG.sub(lambda hashtag: f" {WORD_START.sub(' ', hashtag[1])}", text)
    return " ".join(text.split())


_remembered_words = cached(plain_words)


def _emoji_words(run: "regex.Match[str]") -> str:
    words = dict.fromkeys(FEELINGS[emoji] for emoji in run[0] if emoji in FEELINGS)
    return f" {' '.join(words)} "
