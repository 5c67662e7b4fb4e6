"""The page's words, colours and layout."""

from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_TRACE, shared
from tests.support.pages import SYSTEM, public, shop, written

SERVICE = "public/java/leakcanary/leak_service_binder.hprof"
PIXEL = "([x, y]) => [...graph.getContext('2d').getImageData(x, y, 1, 1).data]"
RECORD_LABELS = """() => { window.labels = []; const pen = CanvasRenderingContext2D.prototype;
  pen.fillText = (text) => labels.push(text); scroller.onscroll(); return labels; }"""


@pytest.mark.parametrize("address", ["", "#search=up|down", "#theme=dark"])
def test_growth_is_red_and_shrinkage_blue(show, address):
    names = made.interned({1: "up", 2: "down"})
    old, new = (
        tracesym.read(made.trace(names, made.dump(it))) for it in ({1: 100, 2: 300}, {1: 500})
    )
    written(new, base=old, base_title="yesterday")
    page = show(address)
    grown, shrunk = (page.evaluate(PIXEL, [x, 26]) for x in (300, 550))
    assert grown[0] > grown[2] + 50 and shrunk[2] > shrunk[0] + 50
    page.fill("#search", "down")
    assert "0 B, was 300 B (-300 B)" in page.inner_text("#matches")
    assert "Against yesterday" in page.inner_text("#legend")


def test_a_slice_is_green_for_the_share_that_it_ran(show):
    profile = public("public/slices/start-cold-slow.pftrace").profile()
    page = show()
    edge = page.evaluate("scroller.clientWidth") * profile.total("running") / profile.total("wall")
    before, after = (page.evaluate(PIXEL, [edge + step, 1]) for step in (-3, 3))
    assert before[1] > before[0] + 50 and after[1] < after[0] + 50


@pytest.mark.parametrize(("tree", "word"), [("paths", "held"), ("dominators", "retained")])
def test_a_java_heap_has_its_own_words(show, tree, word):
    written(tracesym.read(shared(SERVICE)), tree=tree)
    page = show()
    assert page.inner_text("#table thead").split()[:2] == ["class", "own"]
    assert word in page.inner_text("#table thead") and "smaller boxes" in page.tip(1, x=750)[0]
    cut = [text for text in page.evaluate(RECORD_LABELS) if "…" in text]
    assert cut and all(text.startswith("…") for text in cut)
    page.fill("#search", "java")
    assert "char[]" not in page.figures()


@pytest.mark.parametrize(("width", "height"), [(420, 800), (840, 390)])
def test_a_small_window_is_usable(show, width, height):
    notices = public(SYSTEM).profile().notices
    (page := show(width=width, height=height)).click_box(3)
    assert page.is_in_view("#details h2") and page.evaluate("scroller.clientHeight") > 250
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.click("#warn")
    assert notices[-1].message in page.inner_text("#warnings") and page.is_in_view("#warnings")


def test_values_have_plain_names_and_the_title_has_no_folder(show):
    shop()
    page = show()
    assert page.locator("#type option").all_inner_texts()[-1] == "live bytes (inuse_space)"
    assert page.title() == "trace.pftrace: heap.libc.malloc"
    assert str(SHOP_TRACE.parent) not in Path("f.html").read_text("utf-8")


def test_names_stay_text(show):
    name = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--/*DATA*/"
    builder = tracesym.ProfileBuilder([(name, name)])
    location = builder.add_location([(builder.add_function(name, name), 1)])
    builder.add_sample([location], [1], {"process": name})
    written(builder.build(name))
    (page := show()).click_box(1)
    assert (page.tip(1)[0], page.title(), page.selected) == (name, name, name)
    assert not page.locator("img").count()
