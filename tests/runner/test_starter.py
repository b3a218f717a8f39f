import pytest
from helpers import ROOT

from corpusprep.cli import main
from corpusprep.config import parse_config, read_yaml
from corpusprep.corpora.read import read_records

CASES = ROOT / "tests" / "cases" / "files"


def propose(path, folder, *flags):
    config = folder / "config.yaml"
    assert main(["init", str(path), "-o", str(config), *flags]) == 0
    (corpus,) = parse_config(read_yaml(config), config).corpora.values()
    assert list(read_records(corpus.source(path)))
    return corpus.source(path)


@pytest.mark.parametrize(
    ("name", "flags", "text"),
    [
        ("crowdtangle.csv", [], "Message"),
        ("r-row-names.tsv", [], "text"),
        ("by-class", [], "text"),
        ("class-labels", [], "text"),
        ("tweets.js", [], "tweet.full_text"),
        ("RC_2023-04.zst", [], "body"),
        ("twarc2-pages.jsonl", ["--records", "data"], "text"),
    ],
)
def test_init_finds_the_text_of_an_export(tmp_path, name, flags, text):
    assert propose(CASES / name, tmp_path, *flags).text == (text,)


@pytest.mark.parametrize(
    ("columns", "text"),
    [("claim,title", "claim"), ("Statement,article", "Statement"), ("post,justification", "post")],
)
def test_init_takes_the_claim_and_shows_it(tmp_path, capsys, columns, text):
    (tmp_path / "a.csv").write_text("Rents rose,We asked three experts\nTax fell,No it did not\n")
    assert propose(tmp_path / "a.csv", tmp_path, "--columns", columns).text == (text,)
    assert f"text: {text}, such as 'Rents rose'" in capsys.readouterr().err
    assert "such as 'Rents rose'" in (tmp_path / "config.yaml").read_text()


def test_init_gives_the_path_to_the_records_of_pages(tmp_path, capsys):
    assert main(["init", str(CASES / "twarc2-pages.jsonl"), "-o", str(tmp_path / "c.yaml")]) == 2
    assert "--records data" in capsys.readouterr().err
