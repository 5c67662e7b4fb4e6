from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, trace_of
from tests.support.programs import program

ROW = 18


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser):
    """Opens a page offline. It may neither fail nor ask for anything."""
    context, events = browser.new_context(offline=True, viewport={"width": 1200, "height": 700}), []

    def open_page(path):
        page = context.new_page()
        page.goto(Path(path).absolute().as_uri(), wait_until="commit")
        for event in ("pageerror", "request", "dialog"):
            page.on(event, events.append)
        page.wait_for_selector("#status:has-text('Total')")
        return page

    yield open_page
    context.close()
    assert events == []


def tip(page, depth, x=20):
    page.hover("#graph", position={"x": x, "y": depth * ROW + 9})
    return page.inner_text("#tip").splitlines()


def test_hover_search_zoom_and_both_directions(cli, show):
    cli("flamegraph", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "f.html")
    page = show("f.html")
    page.fill("#search", "settle")
    assert "Total 188.8 KB. Matches hold 6.837 KB" in page.inner_text("#status")
    page.select_option("#type", "alloc_space")
    assert "Total 192.9 KB" in page.inner_text("#status")
    page.select_option("#view", "bottom-up")
    worker = [
        "shop::(anonymous namespace)::Worker(int)",
        "/src/demo/shop.cc:66",
        "shop",
        "117.2 KB (60.8%)",
    ]
    assert tip(page, 3) == worker
    assert tip(page, 3, x=1100) != worker
    page.click("#graph", position={"x": 20, "y": 3 * ROW + 9})
    assert tip(page, 3, x=1100) == worker
    page.click("#reset")
    assert tip(page, 3, x=1100) != worker


def test_every_dump_can_be_chosen_from_the_list_or_the_chart(cli, show):
    cli("flamegraph", trace_of("continuous"), "-o", "f.html")
    page = show("f.html")
    assert "Total 56.42 KB" in page.inner_text("#status")
    page.select_option("#dump", index=1)
    assert "Total 517.6 KB" in page.inner_text("#status")
    page.click("#chart", position={"x": 110, "y": 20})
    assert "Total 39.06 KB" in page.inner_text("#status")


def test_threads_can_be_chosen(cli, show):
    cli("flamegraph", trace_of("cpu"), "-s", case("cpu") / "symbols", "-o", "f.html")
    page = show("f.html")
    page.select_option("#thread", "tid 14")
    assert "Total 570 ms" in page.inner_text("#status")


def test_growth_is_red_and_shrinkage_blue(show):
    old, new = (
        tracesym.read(made.trace(made.interned({1: "up", 2: "down"}), made.dump(s)))
        for s in ({1: 100, 2: 300}, {1: 500})
    )
    tracesym.write_flamegraph(new, "f.html", base=old)
    page = show("f.html")
    assert tip(page, 1, x=1100)[-1] == "0 B, was 300 B (-300 B)"
    pixel = (
        "x => [...document.getElementById('graph').getContext('2d').getImageData(x, 20, 1, 1).data]"
    )
    (grown_red, _, grown_blue, _), (shrunk_red, _, shrunk_blue, _) = (
        page.evaluate(pixel, x) for x in (600, 1100)
    )
    assert grown_red > grown_blue + 50 and shrunk_blue > shrunk_red + 50


def test_names_stay_text(show):
    name = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--/*DATA*/"
    builder = tracesym.ProfileBuilder([(name, name)])
    builder.add_sample(
        [builder.add_location([(builder.add_function(name, name), 1)])], [1], {"process": name}
    )
    tracesym.write_flamegraph(builder.build(name), "f.html")
    page = show("f.html")
    assert (tip(page, 1)[0], page.title(), page.locator("img").count()) == (name, name, 0)
