"""PHEME: the tweet that starts each thread, from a folder of threads or from a CSV file."""

from collections.abc import Iterable
from typing import Any

from corpusprep.corpora.archives import Member, RawRecords
from corpusprep.corpora.source import fold_case

PATTERN = (
    r"(?P<table>[^/]+\.csv)"
    r"|(?P<event>[^/]+?)(?:-all-rnr-threads)?/(?P<kind>(?:non-)?rumours)/(?P<id>\d+)/"
    r"(?:(?P<tweet>source-tweets?/\d+)|annotation)\.json"
)
EXAMPLE = "pheme9.csv or ferguson/rumours/123/source-tweet/123.json"


def read(members: Iterable[Member]) -> RawRecords:
    tweets, verdicts = [], {}
    for member in members:
        if member.match["table"]:
            yield from _read_table(member)
        elif member.match["tweet"]:
            tweets.append(member)
        else:
            verdicts[member.match["id"]] = _veracity(member.json_object())
    for member in sorted(tweets, key=lambda m: m.match.group("event", "kind", "id")):
        event, kind, thread = member.match.group("event", "kind", "id")
        rumour = kind.lower() == "rumours"
        verdict = verdicts.get(thread) if rumour else None
        yield member.name, _record(thread, member.json_object("text"), event, rumour, verdict)


def _read_table(member: Member) -> RawRecords:
    if "tweet_id" not in member.text()[:5_000].lower():
        return  # some other table in the same folder
    for place, row in member.csv_rows("text", "tweet_id", "timestamp", "topic", "veracity"):
        verdict = fold_case(row["veracity"]) or None
        tweet = {"text": row["text"], "created_at": row["timestamp"]}
        yield place, _record(row["tweet_id"], tweet, row["topic"], verdict is not None, verdict)


def _record(
    thread: str, tweet: dict[str, Any], event: str, rumour: bool, verdict: str | None
) -> dict[str, Any]:
    return {
        "id": thread,
        "label": "rumour" if rumour else "non-rumour",
        "group": event,
        "date": tweet.get("created_at"),
        "text": tweet["text"],
        "veracity": verdict,
    }


def _veracity(annotation: dict[str, Any]) -> str | None:
    if "misinformation" not in annotation:
        return None
    is_false, is_true = (str(annotation.get(key)) == "1" for key in ("misinformation", "true"))
    if is_false == is_true:
        return "unverified"
    return "true" if is_true else "false"
