import functools
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Tests that share a slow fixture go to one worker, which then makes it once.

    The groups that run the workflow start first, so that the workers end together.
    """
    items.sort(key=lambda item: "demo" not in item.fixturenames and "runner" not in item.nodeid)
    if config.pluginmanager.hasplugin("xdist"):
        for item in items:
            group = "demo" if "demo" in item.fixturenames else item.path.stem
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Return the folder of a tiny random model of the given kind."""
    from synthetic import save_classifier

    return functools.cache(lambda kind="bert": save_classifier(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the papers' corpora are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def demo(tmp_path_factory, without_network):
    """The demo's results, under a name that a shell would trip over."""
    from helpers import corpusprep

    results = tmp_path_factory.mktemp("demo") / 'it\'s "my" $résults'
    corpusprep("run", "--preset", "demo", "--results", results, **without_network.options("demo"))
    return results


@pytest.fixture(scope="session")
def without_network(tmp_path_factory):
    from isolation import Isolation

    return Isolation(tmp_path_factory.mktemp("isolation"))
