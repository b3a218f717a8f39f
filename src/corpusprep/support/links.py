"""What a link looks like in a text."""

import regex

LINK = regex.compile(
    r"(?i)(?:(?:https?|ftp)://|\bwww\."
    # Without a scheme, only a path tells a link from a missing space: pic.twitter.com/Ab3
    r"|\b(?:[a-z0-9-]{1,63}\.){1,4}(?:com|org|net|gov|edu|int|co|ly|io|gl|be|me|tv|uk)/)\S*"
)
