"""Celebrity: laid out as FakeNewsAMT is, without domains."""

from corpusprep.corpora.named import fakenewsamt

PATTERN = r"(?P<stem>\d+)(?P<label>fake|legit)\.txt"
EXAMPLE = "001fake.txt"
read = fakenewsamt.read
