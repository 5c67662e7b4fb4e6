"""The page's figures, against the commands' for the same selection."""

from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest

import tracesym
from tests.support import made
from tests.support.data import case, shared, trace_of
from tests.support.pages import SYSTEM, UNITY, counted, public, shop, top_of, written
from tracesym import Verdict

SLOW = "public/slices/start-cold-slow.pftrace"
EVERY_ROW = "#rows=99999"


@pytest.mark.parametrize("name", ["shop", "cpu", "android"])
def test_the_table_is_tops_and_the_details_are_those_of_callers(show, name):
    source = shared(SYSTEM) if name == "android" else trace_of(name)
    result = written(tracesym.read(source, () if name == "android" else case(name) / "symbols"))
    page, profile = show(EVERY_ROW), result.profile()
    assert page.figures() == top_of(profile)
    page.click("#table tbody button")
    (function,) = tracesym.callers(profile, page.selected).functions
    shown = page.figures("#details h3:text-is('Callers, in all its boxes') + table")
    assert shown == {call.name: [call.total] for call in function.callers[:12]} != {}


def test_the_table_sorts_by_each_column(show):
    written(counted({"main a": 1, "main b c": 3, "main b": 2}))
    page = show()
    for heading, order in ("total", "mbca"), ("function", "abcm"), ("function", "mcba"):
        page.click(f"#table th button:has-text('{heading}')")
        assert "".join(name[0] for name in page.figures()) == order


def test_a_zoom_narrows_the_table_to_a_process(show):
    result = public(SYSTEM)
    (page := show(EVERY_ROW)).click_box(1)
    pid = page.selected.rpartition("(")[2].removesuffix(")")
    assert page.figures() == top_of(result.profile(process=pid)) != top_of(result.profile())
    assert "in the zoomed stacks" in page.inner_text("#heaviest")


def test_a_zoom_to_a_function_has_the_figures_of_focus(show):
    result = shop()
    (page := show(EVERY_ROW)).dblclick("#table tbody button:has-text('Worker')")
    assert page.figures() == top_of(result.profile(focus="Worker"))


def test_self_is_one_figure_and_the_table_has_the_graphs_matches(show):
    shop()
    (page := show()).click("#table tbody button")
    own, _ = page.figures()[page.selected]
    figures = page.eval_on_selector_all("#details p data", "all => all.map(it => Number(it.value))")
    assert figures[1] == figures[3] == own > 0
    page.fill("#search", "malloc")
    assert set(page.figures()) == {"malloc", "calloc"}  # Both are in malloc.c.
    assert "2 functions match" in page.inner_text("#matches")


@pytest.mark.parametrize(
    ("wanted", "focus", "reading"),
    [
        ("Worker|Reserve", "Worker|Reserve", "as a regular expression"),
        ("Worker(int", r"Worker\(int", "as text"),
        ("libplugin ", "libplugin", "as text"),
        ("shop.cc:66", "Worker", "as a file and line"),
    ],
)
def test_a_search_holds_what_focus_keeps(show, wanted, focus, reading):
    total = shop().heap(focus=focus).total("inuse_objects")
    (page := show("#type=inuse_objects")).fill("#search", wanted)
    assert f"{reading}. Together: {total} objects" in page.inner_text("#matches")


def test_text_and_a_regular_expression_are_not_added_up(show):
    profile = public(UNITY).profile
    share = 100 * profile(focus=r"operator\(\)").total() / profile().total()
    assert f"({share:.1f}% of all)" in show("#search=operator()").inner_text("#matches")
    written(counted({"main [vdso]": 1, "main door": 9}))
    assert "Together: 1 sample" in show("#search=[vdso]").inner_text("#matches")


def test_a_diff_has_diffs_figures_and_noise_marks(show):
    old, new = counted({"m a": 100, "m b": 100, "m c": 4}), counted({"m a": 110, "m b": 300})
    written(new, base=old)
    page, rows = show(), tracesym.diff(old, new).rows
    assert page.figures() == {
        it.name: [
            it.old,
            it.new,
            it.change,
            it.old_total,
            it.new_total,
            it.new_total - it.old_total,
        ]
        for it in rows
    }
    noisy = page.locator("#table tbody tr:has-text('~') button").all_inner_texts()
    assert noisy == [it.name for it in rows if it.is_noise] == ["a", "c"]
    written(counted({"m a": 110}), base=counted({"m a": 100}))
    assert "(~+10 samples)" in show().status and show().inner_text("#table").count("~+10") == 3


def test_a_diffs_processes_have_both_sides(show):
    def recording(*pids):
        names = made.process(1, "a"), made.process(2, "b"), made.interned({1: "f"})
        return tracesym.read(made.trace(*names, *(made.sample(1, pid=it, tid=it) for it in pids)))

    written(recording(1, 1, 1), base=recording(1, 2), sample_type="samples")
    assert show().locator("#process option").all_inner_texts()[1:] == [
        "a: 3 samples, was 1 sample (~+2 samples)",
        "b: 0 samples, was 1 sample (~-1 sample)",
    ]


def test_each_function_has_its_change_and_the_leaks_are_those_of_leaks(show):
    result = written(tracesym.read(trace_of("plateau"), case("plateau") / "symbols"))
    page, first, last = show(), top_of(result.heap(dump=1)), top_of(result.heap())
    assert page.figures() == {
        name: [own, own - first.get(name, [0])[0], total] for name, (own, total) in last.items()
    }
    (leak,) = (it for it in tracesym.leaks(result).entries if it.verdict is Verdict.LEAK)
    assert page.locator("#table tr.leak button").all_inner_texts() == [leak.function]
    page.click(f"#leaks table button:has-text('{leak.function}')")
    assert page.figures()["main"][2] == leak.live_bytes[-1] and page.selected == leak.function
    red, green, _, _ = page.evaluate("[...graph.getContext('2d').getImageData(300, 15, 1, 1).data]")
    assert red > 2 * green


def test_a_function_that_a_dump_lacks_stays_selected(show):
    written(tracesym.read(trace_of("continuous"), case("continuous") / "symbols"))
    (page := show("#dump=2")).click_row("cache_fill")
    page.click("#strip", position={"x": 700, "y": 20})
    assert (
        "at dump 3 of" in page.status
        and "Total 0 B (0.0% of all) in this dump" in page.inner_text("#details")
    )


def test_a_start_up_is_chosen_by_its_mark(show):
    result = public(SLOW)
    (page := show(EVERY_ROW)).click("#marks .startup", position={"x": 200, "y": 5})
    assert page.figures() == top_of(result.profile(during="startup"))


def test_the_marks_of_missed_frames_choose_their_samples(show):
    result = public(SYSTEM)
    page, trace = show(EVERY_ROW), result.trace
    missed = (frame for frame in trace.slices.frames if frame.is_missed_by_app)
    frame = max(missed, key=lambda it: it.end - it.start)
    page.dispatch_event(f"#marks [title^='Missed frame {frame.token} ']", "click")
    start, end = ((time - trace.start_time) / 1e9 for time in (frame.start, frame.end))
    assert page.figures() == top_of(result.profile(process=frame.pid, start=start, end=end))


def test_a_dragged_range_shows_its_times_and_has_their_samples(show):
    result = written(tracesym.read(trace_of("cpu")))
    page = show(EVERY_ROW)
    page.hover("#strip", position={"x": 200, "y": 9})
    page.mouse.down()
    page.hover("#strip", position={"x": 600, "y": 9})
    times = page.inner_text("#caption")
    page.mouse.up()
    start, end = (float(page.input_value(name)) for name in ("#from", "#to"))
    assert times == f"From {start:.4f} s to {end:.4f} s" and times[1:] in page.status
    assert page.figures() == top_of(result.profile(start=start, end=end))
    ticks = "[...strip.getContext('2d').getImageData(0, 40, 1000, 6).data].some(Boolean)"
    assert page.evaluate(ticks)


@pytest.mark.parametrize(
    ("address", "reason"), [("#from=3&to=2", "earlier"), ("#from=99", "outside")]
)
def test_an_impossible_range_is_explained(show, address, reason):
    result = written(tracesym.read(trace_of("cpu")))
    page = show(address)
    assert reason in page.inner_text("#problem") and page.figures() == top_of(result.profile())


def test_the_leaks_that_are_too_many_to_list_are_still_marked(show, monkeypatch):
    monkeypatch.setattr("tracesym.reports.flamegraph.leak_marks._MOST_LISTED", 1)
    names = made.interned({1: "slow", 2: "fast", 3: "steady"})
    gains = [{1: 5000, 2: 9000, 3: 700 * (number == 1)} for number in range(1, 9)]
    totals = accumulate(map(Counter, gains))
    dumps = (made.dump(it, time=(1 + at) * 10**9) for at, it in enumerate(totals))
    written(tracesym.read(made.trace(made.process(7, "app"), names, *dumps)))
    page = show("#leak=all")
    assert "The 1 fastest of 2 leaks" in page.inner_text("#leaks h2")
    assert page.locator("#leaks table button").all_inner_texts() == ["fast"]
    assert {name: own for name, (own, *_) in page.figures().items()} == {
        "slow": 40000,
        "fast": 72000,
    }


@pytest.mark.parametrize("view", ["top-down", "bottom-up"])
def test_a_zoom_keeps_the_stacks_that_were_freed_before_this_dump(show, view):
    result = written(tracesym.read(trace_of("continuous"), case("continuous") / "symbols"))
    name = "main" if view == "top-down" else "chain_inner"
    first, last = (top_of(result.heap(focus=f"^{name}$", dump=it)) for it in (1, "last"))
    (page := show(f"#view={view}")).dblclick(f"#table tbody button[title='{name}']")
    assert f"Zoomed to {name}" in page.status
    changes = {key: change for key, (_, change, _) in page.figures().items()}
    assert changes == {it: last.get(it, [0])[0] - first.get(it, [0])[0] for it in first | last}


def test_a_zoom_that_is_empty_at_another_dump_says_so(show):
    written(tracesym.read(trace_of("continuous"), case("continuous") / "symbols"))
    (page := show("#dump=1")).dblclick("#table tbody button[title='cache_fill']")
    page.select_option("#dump", "5")
    assert "is empty here" in page.inner_text("#problem")


def test_a_search_counts_a_function_only_where_it_matches(show):
    own, _ = top_of(shop().heap(focus="libcatalog"))["chain_inner(unsigned long)"]
    assert show("#search=libcatalog").figures()["chain_inner(unsigned long)"][0] == own


def test_a_search_finds_a_freed_function_and_no_process(show):
    written(tracesym.read(trace_of("continuous"), case("continuous") / "symbols"))
    page = show("#search=cache_fill")
    assert list(page.figures()) == ["cache_fill"] and "1 function" in page.inner_text("#matches")
    public(SYSTEM)
    page = show("#search=surfaceflinger&rows=999")
    assert page.inner_text("#matches").startswith(f"{len(page.figures())} functions")


def test_each_process_has_its_own_dumps_and_leaks(show):
    leaking = (made.dump({1: 5000 * it}, time=it * 10**9) for it in range(1, 9))
    steady = (made.dump({1: 500}, time=it * 10**9, pid=8) for it in (20, 21))
    names = made.process(7, "a"), made.process(8, "b"), made.interned({1: "f"})
    written(tracesym.read(made.trace(*names, *leaking, *steady)))
    page = show()
    assert "a process that has fewer" in page.status and page.locator("#table .leak").count()
    assert page.locator("#leaks table button").all_inner_texts() == ["f of a (7)"]
    page.select_option("#process", "b (8)")
    assert page.locator("#dump option").all_inner_texts() == ["1, at 19.0 s", "2, at 20.0 s"]
    assert "at dump 2 of 2" in page.status and not page.locator("#table .leak").count()


def test_the_page_says_what_selected_its_samples_but_not_what_was_hidden(show):
    written(counted({"main a": 1, "main secret": 2}), focus="main", ignore="secret")
    assert show().status.endswith("made with --focus main --ignore ...")
    assert "secret" not in Path("f.html").read_text("utf-8")


def test_a_double_click_leads_to_the_heaviest_box_in_either_view(show):
    written(tracesym.read(b"r;m (a.py:1);f;x 4\nr;m (a.py:2);f;x 4\nr;g;f;x 5\n"))
    for view in ("top-down", "bottom-up"):
        (page := show(f"#view={view}")).dblclick("#table tbody button:has-text('f')")
        assert "Zoomed to f: 8 samples" in page.status


def test_a_typed_range_is_covered_and_its_bounds_are_shown(show):
    result = public(SYSTEM)
    page = show("#from=5&to=5.001&rows=999")
    start, end = (float(page.input_value(name)) for name in ("#from", "#to"))
    assert start <= 5 < 5.001 <= end < start + 0.05
    assert page.figures() == top_of(result.profile(start=start, end=end))


def test_no_mark_hides_another(show):
    public(SYSTEM)
    is_on_top = """marks => marks.map(it => { const box = it.getBoundingClientRect();
      return document.elementFromPoint(box.x + box.width / 2, box.y + 3) === it; })"""
    assert set(show().eval_on_selector_all("#marks button", is_on_top)) == {True}
