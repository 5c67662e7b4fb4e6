import http.server
import queue
import subprocess
import threading
from pathlib import Path
from urllib.parse import unquote

import pytest

import tracesym
from tests.support import made
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, case, shared, trace_of
from tests.support.programs import native_program, program

ROW = 18
SYSTEM = "public/android/sched-switch-cpu/trace.pftrace"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def show(browser):
    """Opens a page offline. It may neither fail nor ask for anything."""
    context, events = browser.new_context(offline=True, viewport={"width": 1200, "height": 700}), []

    def open_page(path, address=""):
        page = context.new_page()
        page.goto(Path(path).absolute().as_uri() + address, wait_until="commit")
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


def open_shop(cli, show, address=""):
    cli("flamegraph", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "f.html")
    return show("f.html", address)


def table(page):
    page.wait_for_selector("#table[aria-busy=false]")
    return [row.split("\t") for row in page.locator("#table tbody tr").all_inner_texts()]


def selected(page):
    return page.inner_text("#details h2")


def counted(stacks):
    """A profile of samples, by stacks that are written root first."""
    builder = tracesym.ProfileBuilder([("samples", "count")])
    for stack, count in stacks.items():
        names = reversed(stack.split())
        builder.add_sample(
            [builder.add_location([(builder.add_function(n), 0)]) for n in names], [count]
        )
    return builder.build()


def test_hover_zoom_and_both_directions(cli, show):
    page = open_shop(cli, show)
    assert "Total 188.8 KB" in page.inner_text("#status")
    page.select_option("#type", "alloc_space")
    page.select_option("#view", "bottom-up")
    worker = [
        "shop::(anonymous namespace)::Worker(int)",
        "117.2 KB (60.8%)",
        "/src/demo/shop.cc:66 in shop",
    ]
    assert tip(page, 3) == worker != tip(page, 3, x=760)
    page.click("#graph", position={"x": 20, "y": 3 * ROW + 9})
    page.select_option("#type", "inuse_space")
    assert tip(page, 3, x=760)[0] == worker[0]
    page.keyboard.press("Escape")
    assert page.is_hidden("#tip") and tip(page, 3, x=760)[0] != worker[0]


def test_a_box_is_broken_down_by_line(cli, show):
    page = open_shop(cli, show, "#search=^main$")
    page.click("#next")
    details = page.inner_text("#details")
    assert "Total 71.61 KB" in details and "31.25 KB\t/src/demo/shop.cc:97 in shop" in details


@pytest.mark.parametrize(
    "wanted", ["Worker|Reserve", "^main$", "Worker ", "libplugin", "shop.cc", "Worker(int"]
)
def test_a_search_holds_what_focus_keeps(cli, show, wanted):
    page = open_shop(cli, show, "#type=alloc_objects")
    page.fill("#search", wanted)
    focus = wanted.strip().replace("(", r"\(")
    total = tracesym.read(SHOP_TRACE, SHOP_SYMBOLS).heap(focus=focus).total("alloc_objects")
    assert f"Together: {total} objects" in page.inner_text("#matches")


def test_matches_are_counted_and_stepped_through(show):
    tracesym.write_flamegraph(counted({"main a f": 5000, "main b f": 1, "main g": 0}), "f.html")
    page = show("f.html")
    for wanted, said in (("zebra", "No match."), ("^g$", "holds 0 samples"), ("^f$", "2 matches")):
        page.fill("#search", wanted)
        assert said in page.inner_text("#matches")
    page.press("#search", "Enter")
    page.press("#search", "Enter")
    assert "Match 2 of 2" in page.inner_text("#matches")
    assert [tip(page, depth)[0] for depth in (2, 3)] == ["b", "f"]


@pytest.mark.parametrize(
    ("name", "column"), [("shop", "alloc_objects"), ("cpu", "samples"), ("android", "samples")]
)
def test_the_table_agrees_with_top_and_the_details_with_callers(show, name, column):
    result = (
        tracesym.read(shared(SYSTEM))
        if name == "android"
        else tracesym.read(trace_of(name), case(name) / "symbols")
    )
    tracesym.write_flamegraph(result, "f.html", sample_type=column)
    page, profile = show("f.html"), tracesym.select(result.profile(), sample_type=column)
    expected = {row.name: [row.self, row.total] for row in tracesym.top(profile).rows}
    for heading in ("total", "self"):
        page.click(f"#table th button:text-is('{heading}')")
        rows = {
            name.strip().removesuffix(" [kernel]"): list(map(number, costs))
            for *costs, name in table(page)
        }
        assert len(rows) == min(100, len(expected)) and rows.items() <= expected.items()
        costs = [costs[heading == "total"] for costs in rows.values()]
        assert costs == sorted(costs, reverse=True)
    page.click("#table tbody button")
    (function,) = tracesym.callers(profile, selected(page)).functions
    shown = page.locator("#details h3:text-is('Callers') + table td:first-child").all_inner_texts()
    assert (
        list(map(number, filter(None, shown)))
        == [call.total for call in function.callers[:12]]
        != []
    )


def number(text):
    return int(text.split()[0].replace(",", ""))


def test_the_address_keeps_the_view(cli, show):
    page = open_shop(cli, show)
    page.select_option("#type", "alloc_space")
    page.fill("#search", "main")
    page.click("#graph", position={"x": 700, "y": 2 * ROW + 9})
    view = tip(page, 2), selected(page), page.inner_text("#matches")
    sent = show("f.html", "#" + page.url.partition("#")[2])
    assert (tip(sent, 2), selected(sent), sent.inner_text("#matches")) == view
    page.go_back()
    assert tip(page, 2) != view[0] and page.input_value("#search") == "main"
    assert "Total" in show("f.html", "#zoom=zz.&type=x&dump=-&frame=%&name=9999&sort=x").inner_text(
        "#status"
    )


def test_the_keyboard_reaches_everything(show):
    tracesym.write_flamegraph(counted({"main a": 3, "main b c": 2}), "f.html")
    page = show("f.html")
    while page.evaluate("document.activeElement.ariaLabel") != "Flame graph":
        page.keyboard.press("Tab")
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert (page.inner_text("#spoken"), tip(page, 3)[0]) == ("b, 2 samples (40.0%)", "c")
    page.keyboard.type("/a")
    assert page.input_value("#search") == "a"
    controls = "[...document.querySelectorAll('input, select, button')]"
    unnamed = f"{controls}.filter(e => !(e.labels.length || e.ariaLabel || e.textContent))"
    assert page.evaluate(unnamed) == []


def test_zooming_out_never_leaves_the_page_blank(show):
    deep = " ".join(f"f{depth}" for depth in range(200))
    tracesym.write_flamegraph(counted({"main wide": 99999, f"main {deep}": 1}), "f.html")
    page = show("f.html", "#search=f199")
    page.click("#next")
    assert page.evaluate("scroller.scrollTop") > 100 * ROW
    page.click("#reset")
    assert tip(page, 2)[0] == "wide"


def test_every_dump_can_be_chosen_from_the_list_or_the_strip(cli, show):
    cli("flamegraph", trace_of("continuous"), "-o", "f.html")
    page = show("f.html")
    assert "Total 56.42 KB" in page.inner_text("#status")
    page.select_option("#dump", index=1)
    assert "Total 517.6 KB" in page.inner_text("#status")
    page.click("#strip", position={"x": 700, "y": 20})
    assert "Total 39.06 KB" in page.inner_text("#status")
    page.select_option("#type", "alloc_objects")
    assert "alloc_objects by dump" in page.inner_text("#caption")
    page.set_viewport_size({"width": 340, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_processes_and_threads_are_roots_and_are_listed_by_cost(show):
    samples = [made.sample(1, pid=pid, tid=tid) for pid, tid in [(1, 2), (3, 4), (3, 5), (3, 5)]]
    tracesym.write_flamegraph(
        tracesym.read(made.trace(made.interned({1: "f"}), *samples)),
        "f.html",
        sample_type="samples",
    )
    page = show("f.html")
    assert [tip(page, depth)[0] for depth in (1, 2, 3)] == ["pid 3", "tid 5", "f"]
    page.select_option("#process", "pid 3")
    assert page.locator("#thread option").all_inner_texts() == [
        "all",
        "tid 5: 2 samples",
        "tid 4: 1 sample",
    ]
    page.check("#merged")
    assert tip(page, 1)[:2] == ["f", "3 samples (100.0%)"]


def test_a_time_range_is_chosen_on_the_strip(show):
    tracesym.write_flamegraph(
        result := tracesym.read(trace_of("cpu")), "f.html", sample_type="samples"
    )
    page = show("f.html")
    page.drag_and_drop(
        "#strip", "#strip", source_position={"x": 200, "y": 9}, target_position={"x": 600, "y": 9}
    )
    start, end = (float(page.input_value(name)) for name in ("#from", "#to"))
    expected = result.profile(start=start, end=end).total("samples")
    assert (
        abs(number(page.inner_text("#status").removeprefix("Total")) - expected)
        <= 1
        < expected
        < 300
    )


@pytest.mark.parametrize("address", ["", "#search=up|down", "#theme=dark"])
def test_growth_is_red_and_shrinkage_blue(show, address):
    old, new = (
        tracesym.read(made.trace(made.interned({1: "up", 2: "down"}), made.dump(s)))
        for s in ({1: 100, 2: 300}, {1: 500})
    )
    tracesym.write_flamegraph(new, "f.html", base=old, base_title="yesterday")
    page = show("f.html", address)
    pixel = "x => [...graph.getContext('2d').getImageData(x, 26, 1, 1).data]"
    (grown_red, _, grown_blue, _), (shrunk_red, _, shrunk_blue, _) = (
        page.evaluate(pixel, x) for x in (400, 750)
    )
    assert grown_red > grown_blue + 50 and shrunk_blue > shrunk_red + 50
    page.fill("#search", "down")
    assert "0 B, was 300 B (-300 B)" in page.inner_text("#matches")
    assert "Against yesterday" in page.inner_text("#status")


def test_the_title_has_no_folder(cli, show):
    assert open_shop(cli, show).title() == "trace.pftrace: heap.libc.malloc"
    assert str(SHOP_TRACE.parent) not in Path("f.html").read_text("utf-8")


def test_firefox_draws_it(cli):
    """The page reports to a local server, since Firefox's screenshot does not wait for scripts."""
    cli("flamegraph", SHOP_TRACE, "-s", SHOP_SYMBOLS, "-o", "f.html")
    report = """<script>setInterval(() => { const cell = document.querySelector('#table td');
      const total = document.getElementById('status').textContent;
      if (cell) location = `/?${total}${cell.textContent}`; }, 200)</script>"""
    page, reports = (Path("f.html").read_text("utf-8") + report).encode(), queue.Queue()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if "?" in self.path:
                reports.put(unquote(self.path))
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n" + page)

    Path("profile").mkdir()
    Path("profile/user.js").write_text(
        'user_pref("network.dns.disabled", true);'
    )  # It stays local.
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [native_program("firefox-esr"), "--headless", "--profile", "profile"]
        with subprocess.Popen([*command, f"http://127.0.0.1:{server.server_port}/"]) as firefox:
            try:
                assert reports.get(timeout=120) == "/?Total 188.8 KB.117.2 KB"
            finally:
                firefox.terminate()
                server.shutdown()


def test_names_stay_text(show):
    name = "</script><script>alert(1)</script><img src=x onerror=alert(2)><!--/*DATA*/"
    builder = tracesym.ProfileBuilder([(name, name)])
    builder.add_sample(
        [builder.add_location([(builder.add_function(name, name), 1)])], [1], {"process": name}
    )
    tracesym.write_flamegraph(builder.build(name), "f.html")
    page = show("f.html")
    assert (tip(page, 1)[0], page.title(), page.locator("img").count()) == (name, name, 0)


def test_a_name_in_brackets_is_no_character_class(show):
    tracesym.write_flamegraph(counted({"main [vdso]": 1, "main door": 9}), "f.html")
    (page := show("f.html")).fill("#search", "[vdso]")
    assert "Together: 1 sample" in page.inner_text("#matches")
