"""FakeNewsAMT: a text file for each article. A fake one and its real twin are a group."""

from collections.abc import Iterable
from pathlib import Path

from corpusprep.corpora.archives import Member, RawRecords

PATTERN = r"(?P<stem>[a-z]+\d+)\.(?P<label>fake|legit)\.txt"
EXAMPLE = "biz01.fake.txt"
DOMAINS = {
    "biz": "business",
    "edu": "education",
    "entmt": "entertainment",
    "polit": "politics",
    "sports": "sports",
    "tech": "technology",
}


def read(members: Iterable[Member]) -> RawRecords:
    for member in sorted(members, key=lambda member: Path(member.name).name):
        stem = member.match["stem"].lower()
        record = {
            "id": Path(member.name).stem,
            "label": "fake" if member.match["label"].lower() == "fake" else "real",
            "group": stem,
            "domain": DOMAINS.get(stem.rstrip("0123456789")),
            "text": member.text(),
        }
        yield member.name, record
