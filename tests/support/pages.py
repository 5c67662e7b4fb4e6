"""Making flame graph pages, and reading them as a user does."""

import tracesym
from tests.support.data import SHOP_SYMBOLS, SHOP_TRACE, shared

ROW = 18
SYSTEM = "public/android/sched-switch-cpu/trace.pftrace"
UNITY = "public/android/unity-heap/trace.pftrace"
_ROWS = """rows => rows.map(row => [row.cells[0].textContent.replace(/ \\[kernel\\]$/, ""),
  [...row.querySelectorAll("data")].map(it => Number(it.value))])"""


def written(source, **options):
    tracesym.write_flamegraph(source, "f.html", **options)
    return source


def shop():
    return written(tracesym.read(SHOP_TRACE, SHOP_SYMBOLS))


def public(name, **options):
    return written(tracesym.read(shared(name)), **options)


def counted(stacks):
    """A profile of samples, by stacks that are written root first."""
    lines = (f"{stack.replace(' ', ';')} {count}\n" for stack, count in stacks.items())
    return tracesym.read("".join(lines).encode())


def top_of(profile):
    return {row.name: [row.self, row.total] for row in tracesym.top(profile).rows}


class Page:
    """A browser's tab. Every use of it first waits until the page has caught up."""

    def __init__(self, tab):
        self._tab = tab

    def __getattr__(self, name):
        self._tab.wait_for_selector("body[aria-busy=false]")
        return getattr(self._tab, name)

    def keys(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def back(self):
        self.evaluate("new Promise(done => { onpopstate = done; history.back(); }).then(() => 0)")

    def _place(self, depth, x):
        return {"x": x, "y": depth * ROW + 9 - self.evaluate("scroller.scrollTop")}

    def tip(self, depth, x=20):
        self.hover("#graph", position=self._place(depth, x))
        return self.inner_text("#tip").splitlines()

    def click_box(self, depth, x=20, **options):
        self.click("#graph", position=self._place(depth, x), **options)

    def click_row(self, name):
        self.click(f"#table tbody button:has-text('{name}')")

    def figures(self, table="#table"):
        """Return the exact figures of each row of a table, by the row's name."""
        return dict(self.eval_on_selector_all(f"{table} tr:has(data)", _ROWS))

    @property
    def selected(self):
        return self.inner_text("#details h2")

    @property
    def status(self):
        return self.inner_text("#status")

    def is_in_view(self, selector):
        box, size = self.locator(selector).first.bounding_box(), self.viewport_size
        is_within = 0 <= box["y"] <= size["height"] - box["height"]
        return is_within and 0 <= box["x"] <= size["width"] - box["width"]
