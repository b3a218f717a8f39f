"""The report's controls, in Chromium. The demo has several seeds, a sweep and adaptation."""

import os
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

DRAWN = "document.querySelectorAll('.gl-container canvas').length >= 2"
TRACES = "side => byId('plot' + side).data.map(trace => [trace.name, trace.x.length])"
EYE = "side => byId('plot' + side)._fullLayout.scene._scene.getCamera().eye"


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no Chromium on PATH")
    flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        sandbox = os.geteuid() != 0
        yield playwright.chromium.launch(executable_path=path, args=flags, chromium_sandbox=sandbox)


@pytest.fixture(scope="module")
def page(browser, demo):
    page, errors = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.on("pageerror", errors.append)
    page.goto((demo / "report.html").as_uri())
    page.wait_for_function(DRAWN)
    yield page
    assert errors == []


def test_the_first_screen_answers_three_questions_at_either_width(page, demo):
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        tiles = page.locator(".glance article")
        assert tiles.locator("h2").all_inner_texts() == [
            "Which detector?",
            "Can you trust it?",
            "Did emotion help?",
        ]
        box = tiles.last.bounding_box()
        assert box["y"] + box["height"] < 800
        page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
        shrunk = "[...document.images].filter(i => i.width && i.width < 0.95 * i.naturalWidth)"
        assert page.evaluate(f"{shrunk}.length") == 0
    assert page.locator(".answers img").first.bounding_box()["y"] < 400
    variant = page.get_by_text(pd.read_csv(demo / "best.csv")["variant"][0]).first
    assert not variant.is_visible()
    page.check("#settings")
    assert variant.is_visible()


def test_a_table_sorts_filters_and_downloads_by_keyboard(page, demo):
    page.get_by_text("Every variant").press("Enter")
    table = page.locator(".table", has=page.locator("[download='results-statements-strict.csv']"))
    table.locator("summary").press("Enter")

    def column(number):
        return table.locator(f"tbody tr:visible td:nth-child({number})").all_inner_texts()

    for is_reversed in (False, True):
        table.get_by_role("button", name="Accuracy").press("Enter")
        assert column(3) == sorted(column(3), reverse=is_reversed)
    assert len(set(column(3))) > 5
    table.locator("input").fill("lstm EKMAN")
    assert column(1) == ["LSTM + Ekman"]

    links = {"tables": table.get_by_text("LaTeX"), "figures": page.locator(".picture a").first}
    for folder, link in links.items():
        with page.expect_download() as download:
            link.press("Enter")
        saved = demo / "exhibits" / folder / download.value.suggested_filename
        assert download.value.path().read_bytes() == saved.read_bytes()


def test_it_follows_a_dark_scheme(page):
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) == "rgb(18, 22, 28)"
    assert "invert" in page.evaluate("getComputedStyle(document.images[0]).filter")


def test_the_panels_share_one_angle_and_filter_and_match_their_selectors_after_back(page):
    def eyes():
        return [page.evaluate(EYE, side) for side in (0, 1)]

    def counts():
        return [{name: n for name, n in page.evaluate(TRACES, side) if n} for side in (0, 1)]

    start, plot = eyes()[0], page.locator("#plot0")
    plot.hover()
    box = plot.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + box["height"] / 2, steps=2)
    page.mouse.up()
    page.select_option("#scheme", "ekman")
    page.select_option("#corpus", "articles")
    page.uncheck("#shown [value=fear]")
    left, right = eyes()
    assert left == pytest.approx(right, abs=1e-3) and left != pytest.approx(start, abs=0.1)
    assert all(side and "fear" not in side for side in counts())

    page.goto("about:blank")
    page.go_back()
    page.wait_for_function(DRAWN)
    corpus, scheme = page.input_value("#corpus"), page.input_value("#scheme")
    points = pd.DataFrame(page.evaluate("name => POINTS[name]", corpus))
    shown = [box.get_attribute("value") for box in page.locator("#shown :checked").all()]
    for side, drawn in enumerate(counts()):
        own = points[scheme][points["label"] == page.input_value(f"#label{side}")]
        assert drawn == own[own.isin(shown)].value_counts().to_dict()
