"""Clicks, keys, searches and the browser's history."""

import tracesym
from tests.support import made
from tests.support.pages import ROW, SYSTEM, UNITY, counted, public, shop, written

DEEP = " ".join(f"f{depth}" for depth in range(200))


def test_hover_and_both_directions(show):
    shop()
    page = show("#type=alloc_space&view=bottom-up")
    worker = "shop::(anonymous namespace)::Worker(int)"
    assert page.tip(1) == [worker, "117.2 KB (60.8% of all)", "/src/demo/shop.cc:66 in shop"]
    assert page.tip(1, x=760)[0] != worker
    page.click_box(1)
    page.select_option("#type", "inuse_space")
    assert page.tip(1, x=760)[0] == worker
    page.click("#reset")
    assert page.tip(1, x=760)[0] != worker


def test_a_box_is_broken_down_by_line(show):
    shop()
    (page := show("#search=^main$")).click("#next")
    assert "/src/demo/shop.cc:97 in shop\t31.25 KB" in page.inner_text("#details")


def test_a_slow_regular_expression_leaves_the_page_alive(show):
    public(UNITY)
    page = show("#search=(.*::)%2B(.*)*Allocated!")
    assert "takes too long" in page.inner_text("#matches")
    page.fill("#search", "(.*::)+Allocate")
    page.fill("#search", "Player.oop")
    assert "match as a regular expression" in page.inner_text("#matches")


def test_matches_are_stepped_through_in_both_directions(show):
    written(counted({"main a f": 5000, "main b f": 1, "main g": 0}))
    page = show()
    for wanted, said in ("zebra", "No match."), ("^g$", "No match in this"), ("(", "not a reg"):
        page.fill("#search", wanted)
        assert said in page.inner_text("#matches")
    page.fill("#search", "^f$")
    callers = []
    for key in ("Enter", "n", "n", "N"):
        page.keys(key)
        callers.append(page.inner_text("#details p button"))
    assert callers == [*"abab"] and page.input_value("#search") == "^f$"
    assert [page.tip(depth)[0] for depth in (2, 3)] == ["b", "f"]


def test_a_link_stays_on_the_stack_that_is_being_read(show):
    written(counted({"main other new": 900, "main reserve new": 100}))
    page = show()
    for link in ("in this box", "in all its boxes"):
        page.click_box(2, x=760)
        page.click(f"#details h3:text-is('Callees, {link}') + table button")
        assert (page.selected, page.inner_text("#details p button")) == ("new", "reserve")


def test_a_row_far_down_is_marked_and_its_details_are_in_view(show):
    public(UNITY)
    (page := show()).click("#table tbody tr:nth-child(90) button")
    assert page.is_in_view("#details h2") and page.is_in_view("#table [aria-current=true]")
    assert page.inner_text("#table [aria-current=true] button") == page.selected


def test_a_double_click_chooses_the_deep_frame_under_it(show):
    written(counted({f"main {DEEP}": 2, "main wide": 1}))
    (page := show()).click_box(25, click_count=2)
    assert page.selected == page.tip(25)[0] == "f23"


def test_zooming_out_never_leaves_the_page_blank(show):
    written(counted({"main wide": 99999, f"main {DEEP}": 1}))
    (page := show("#search=f199")).click("#next")
    assert page.evaluate("scroller.scrollTop") > 100 * ROW
    page.click("#reset")
    assert page.tip(2)[0] == "wide"


def test_the_address_keeps_the_view(show):
    shop()
    (page := show()).select_option("#type", "alloc_space")
    page.fill("#search", "main")
    page.click_box(2, x=700)
    sent = show("#" + page.url.partition("#")[2])
    views = [(it.tip(2), it.selected, it.status, it.figures()) for it in (page, sent)]
    assert views[0] == views[1]
    odd = "#zoom=zz.&type=x&dump=-&frame=%&name=9999&sort=x&skip=length&leak=1&rows=-&process=x"
    assert show(odd).status == "Live bytes: 188.8 KB."


def test_back_undoes_one_step(show):
    written(counted({"main a f": 5, "main b f": 4}))
    page = show()

    def view():
        return page.input_value("#search"), page.inner_text("#details")

    views = [view()]
    for act in (
        lambda: page.type("#search", "main"),
        lambda: (page.focus("#scroller"), page.fill("#search", "f")),
        lambda: page.keys("Enter"),
        lambda: page.keys("n"),
        lambda: page.fill("#search", ""),
    ):
        act()
        views.append(view())
    for earlier in reversed(views[:-1]):
        page.back()
        assert view() == earlier


def test_the_keys_do_what_the_footer_says(show):
    written(counted({"main a": 3, "main b c": 2}))
    (page := show()).keys("ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    assert (page.inner_text("#spoken"), page.tip(3)[0]) == ("b, 2 samples (40.0% of all)", "c")
    page.keys("Escape")
    assert "Zoomed to main" in page.status
    page.keys("/", "a", "Escape", "Escape")
    assert page.input_value("#search") == "a" and "Zoomed" not in page.status
    page.press("#table tbody button", "Enter")
    assert "Zoomed to a" in page.status
    controls = "[...document.querySelectorAll('input, select, button:not([hidden])')]"
    assert not page.evaluate(
        f"{controls}.filter(e => !(e.labels.length || e.ariaLabel || e.textContent))"
    )


def test_a_slash_in_the_list_of_processes_starts_a_search(show):
    public(SYSTEM)
    (page := show()).select_option("#process", index=1)
    chosen = page.input_value("#process")
    page.press("#process", "/")
    assert (page.evaluate("document.activeElement.id"), page.input_value("#process")) == (
        "search",
        chosen,
    )


def test_processes_and_threads_are_roots_and_are_listed_by_cost(show):
    samples = [made.sample(1, pid=pid, tid=tid) for pid, tid in [(1, 2), (3, 4), (3, 5), (3, 5)]]
    written(tracesym.read(made.trace(made.interned({1: "f"}), *samples)), sample_type="samples")
    page = show()
    assert [page.tip(depth)[0] for depth in (1, 2, 3)] == ["pid 3", "tid 5", "f"]
    page.select_option("#process", "pid 3")
    threads = page.locator("#thread option").all_inner_texts()
    assert threads == ["all", "tid 5: 2 samples", "tid 4: 1 sample"]
    page.check("#merged")
    assert page.tip(1)[:2] == ["f", "3 samples (100.0% of the selection)"]


def test_every_row_every_callee_and_every_small_box_can_be_opened(show):
    written(counted({"main big": 2000} | {f"main f{number}": 1 for number in range(1000)}))
    (page := show()).click("#more")
    assert len(page.figures()) == 500
    page.click_box(1)
    page.click("#details button:has-text('and 989 more')")
    assert len(page.figures("#details h3:text-is('Callees, in this box') + table")) == 1001
    assert page.tip(2, x=700) == ["1,000 smaller boxes under main", "1,000 samples (33.3% of all)"]
    page.click_box(2, x=700)
    assert "big" not in page.figures() and page.tip(2, x=0)[0].startswith("f")
