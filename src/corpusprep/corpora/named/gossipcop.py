"""FakeNewsNet's GossipCop: a JSON file for each article, as its crawler saves them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from corpusprep.corpora.archives import Member, RawRecords

PATTERN = r"gossipcop/(?P<label>fake|real)/(?P<id>[^/]+)/news content\.json"
EXAMPLE = "gossipcop/fake/gossipcop123/news content.json"


def read(members: Iterable[Member]) -> RawRecords:
    records = {}
    for member in members:
        article, label = member.json_object("text"), member.match["label"].lower()
        published = article.get("publish_date")
        parts = [article.get("title"), article["text"]]
        records[member.name] = {
            "id": f"{label}-{member.match['id']}",  # a few ids stand under both labels
            "label": label,
            "date": datetime.fromtimestamp(published, UTC) if published else None,
            "text": "\n\n".join(part for part in parts if part and part.strip()),
            "title": article.get("title"),
            "url": article.get("url"),
        }
    yield from sorted(records.items(), key=lambda item: str(item[1]["id"]))
