"""FakeNewsNet's PolitiFact: laid out as GossipCop is."""

from corpusprep.corpora.named import gossipcop

PATTERN = r"politifact/(?P<label>fake|real)/(?P<id>[^/]+)/news content\.json"
EXAMPLE = "politifact/fake/politifact123/news content.json"
read = gossipcop.read
