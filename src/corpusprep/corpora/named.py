"""The seven corpora of the papers, as they are distributed."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from corpusprep.corpora.archives import Member, read_members
from corpusprep.corpora.decoding import BYTE_ORDER_MARK, ENCODING_REMEDY, detect_encoding
from corpusprep.corpora.rows import RawBatch, as_text, batched
from corpusprep.corpora.source import LIAR_COUNTS, SPLITS, Source, fold_case
from corpusprep.corpora.tables.delimited import read_delimited, unquote
from corpusprep.corpora.tables.header import missing_column
from corpusprep.corpora.tables.json_files import parse_json
from corpusprep.support.errors import InputError

Records = Iterator[tuple[str, dict[str, Any]]]  # each with its place

LIAR_COLUMNS = ("id", "label", "text", "subjects", "speaker", "job", "state", "party")
COVID_SPLITS = {"train": "train", "val": "valid", "test": "test"}
AMT_DOMAINS = {
    "biz": "business",
    "edu": "education",
    "entmt": "entertainment",
    "polit": "politics",
    "sports": "sports",
    "tech": "technology",
}


@dataclass(frozen=True)
class Format:
    pattern: str
    example: str
    read: Callable[[Iterable[Member]], Records]


def read_named(source: Source) -> Iterator[RawBatch]:
    name, path, layout = source.format, source.path, NAMED[source.format]
    records = list(layout.read(read_members(source, layout.pattern)))
    if not records:
        raise InputError(
            f"{path} holds no {name} corpus. "
            f"Give the folder or archive that has files such as {layout.example}."
        )
    rows = ((place, [as_text(cell) for cell in record.values()]) for place, record in records)
    return batched(list(records[0][1]), rows)


def _liar(members: Iterable[Member]) -> Records:
    names = (*LIAR_COLUMNS, *LIAR_COUNTS, "context")
    for member in sorted(members, key=lambda m: SPLITS.index(m.match["split"].lower())):
        # There is no quoting: a CSV reader would join rows at unbalanced quotes.
        for number, line in enumerate(io.StringIO(_text(member), newline=None), 1):
            if not line.strip():
                continue
            place, cells = f"{member.name}, line {number}", line.rstrip("\n").split("\t")
            # A spreadsheet adds quotes. LIAR's own never wrap an id, and never come in twos.
            cells = [unquote(c) if line[0] == '"' or '""' in c else c for c in cells]
            if len(cells) < len(names) or any(cells[len(names) :]) or not any(cells[1:3]):
                raise InputError(
                    f"{place}: not a row of LIAR, which has {len(names)} cells with tabs between "
                    "them. Mend or remove the line, or download the corpus again."
                )
            yield place, {**dict(zip(names, cells, strict=False)), "split": member.match["split"]}


def _covid(members: Iterable[Member]) -> Records:
    files = {COVID_SPLITS[(m.match["split"] or "test").lower()]: m for m in _labelled_last(members)}
    for split in filter(files.__contains__, SPLITS):
        for place, row in _csv_rows(files[split], "tweet", "id"):
            identifier = f"{split}-{row['id'].strip()}"
            record = {"id": identifier, "label": row.get("label"), "split": split}
            yield place, {**record, "text": row["tweet"]}


def _labelled_last(members: Iterable[Member]) -> list[Member]:
    """Constraint_Test.csv is the test split without labels: it counts only if it is alone."""
    return sorted(members, key=lambda member: (member.match["split"] is None, member.name))


def _paired_articles(members: Iterable[Member]) -> Records:
    for member in sorted(members, key=lambda member: Path(member.name).name):
        stem = member.match["stem"].lower()
        record = {
            "id": Path(member.name).stem,
            "label": "fake" if member.match["label"].lower() == "fake" else "real",
            "group": stem,
            "domain": AMT_DOMAINS.get(stem.rstrip("0123456789")),
            "text": _text(member),
        }
        yield member.name, record


def _pheme(members: Iterable[Member]) -> Records:
    tweets, verdicts = [], {}
    for member in members:
        if member.match["table"]:
            if "tweet_id" not in _text(member)[:5_000].lower():
                continue  # some other table in the same folder
            for place, row in _csv_rows(
                member, "text", "tweet_id", "timestamp", "topic", "veracity"
            ):
                verdict = fold_case(row["veracity"]) or None
                tweet = {
                    "id_str": row["tweet_id"],
                    "text": row["text"],
                    "created_at": row["timestamp"],
                }
                yield place, _tweet(tweet, row["topic"], verdict is not None, verdict)
        elif member.match["tweet"]:
            tweets.append(member)
        else:
            verdicts[member.match["id"]] = _veracity(_json(member))
    for member in sorted(tweets, key=lambda m: m.match.group("event", "kind", "id")):
        event, kind, thread = member.match.group("event", "kind", "id")
        rumour = kind.lower() == "rumours"
        verdict = verdicts.get(thread) if rumour else None
        yield (
            member.name,
            _tweet({**_json(member, "text"), "id_str": thread}, event, rumour, verdict),
        )


def _tweet(tweet: dict[str, Any], event: str, rumour: bool, verdict: str | None) -> dict[str, Any]:
    return {
        "id": tweet["id_str"],
        "label": "rumour" if rumour else "non-rumour",
        "group": event,
        "date": tweet.get("created_at"),
        "text": tweet["text"],
        "veracity": verdict,
    }


def _veracity(annotation: dict[str, Any]) -> str | None:
    if "misinformation" not in annotation:
        return None
    false, true = (str(annotation.get(key)) == "1" for key in ("misinformation", "true"))
    return "unverified" if false == true else "false" if false else "true"


def _crawled_articles(members: Iterable[Member]) -> Records:
    records = {}
    for member in members:
        article, label = _json(member, "text"), member.match["label"].lower()
        published = article.get("publish_date")
        parts = [article.get("title"), article["text"]]
        records[member.name] = {
            # A few ids stand under both labels.
            "id": f"{label}-{member.match['id']}",
            "label": label,
            "date": datetime.fromtimestamp(published, UTC) if published else None,
            "text": "\n\n".join(part for part in parts if part and part.strip()),
            "title": article.get("title"),
            "url": article.get("url"),
        }
    yield from sorted(records.items(), key=lambda item: str(item[1]["id"]))


def _text(member: Member) -> str:
    source, stream = member.source, io.BytesIO(member.content)
    encoding = source.encoding or detect_encoding(stream, member.name, source.path)
    try:
        return member.content.decode(encoding).removeprefix(BYTE_ORDER_MARK)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{member.name} cannot be read as {encoding} ({error}). "
            f"Save the file as UTF-8, or {ENCODING_REMEDY}"
        ) from error


def _json(member: Member, *keys: str) -> dict[str, Any]:
    value = parse_json(member.content, member.name)
    if not isinstance(value, dict) or any(key not in value for key in keys):
        raise InputError(
            f"{member.name} is not a JSON object with {list(keys)}. Fetch it again, or remove it."
        )
    return value


def _csv_rows(member: Member, *columns: str) -> Records:
    text = _text(member)
    for batch in read_delimited(lambda: io.StringIO(text, newline=""), member.name, columns[0]):
        table = batch.table.rename_columns([fold_case(name) for name in batch.table.column_names])
        for column in set(columns) - set(table.column_names):
            raise missing_column(member.name, "format", column, table.column_names)
        yield from zip(batch.places, table.to_pylist(), strict=True)


def _fakenewsnet(site: str) -> Format:
    pattern = rf"{site}/(?P<label>fake|real)/(?P<id>[^/]+)/news content\.json"
    return Format(pattern, f"{site}/fake/{site}123/news content.json", _crawled_articles)


NAMED = {
    "liar": Format(r"(?P<split>train|valid|test)\.tsv", "train.tsv", _liar),
    "covid": Format(
        r"(?:constraint_(?:english_)?(?P<split>train|val|test)|english_test_with_labels)\.csv",
        "Constraint_Train.csv",
        _covid,
    ),
    "fakenewsamt": Format(
        r"(?P<stem>[a-z]+\d+)\.(?P<label>fake|legit)\.txt", "biz01.fake.txt", _paired_articles
    ),
    "celeb": Format(r"(?P<stem>\d+)(?P<label>fake|legit)\.txt", "001fake.txt", _paired_articles),
    "pheme": Format(
        r"(?P<table>[^/]+\.csv)"
        r"|(?P<event>[^/]+?)(?:-all-rnr-threads)?/(?P<kind>(?:non-)?rumours)/(?P<id>\d+)/"
        r"(?:(?P<tweet>source-tweets?/\d+)|annotation)\.json",
        "pheme9.csv or ferguson/rumours/123/source-tweet/123.json",
        _pheme,
    ),
    "gossipcop": _fakenewsnet("gossipcop"),
    "politifact": _fakenewsnet("politifact"),
}
