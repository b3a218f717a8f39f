"""The one error that users are meant to see."""

import difflib
import sys
from collections.abc import Iterable
from functools import cache


class InputError(ValueError):
    """Something the user can put right. The message says what, where and how."""


def list_choices(given: str, valid: Iterable[str]) -> str:
    """Say what would have been valid, led by the nearest spelling if there is one."""
    names = list(valid)
    nearest = difflib.get_close_matches(given, names, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Valid: {', '.join(names)}."


def first_line(error: BaseException) -> str:
    """The gist of a library's error."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def say(message: str) -> None:
    print(f"corpusprep: {message}", file=sys.stderr, flush=True)


say_once = cache(say)  # a corpus may be read several times


def explain(error: InputError | OSError) -> str:
    """The message for the terminal. Every line has our name, by which `run` knows it in a log."""
    message = str(error)
    if isinstance(error, OSError):
        message += ". Free some space or mend the permissions, then run the same command again."
    return "\n".join(f"corpusprep: error: {line}" for line in message.splitlines())
