"""The cost of making a flame graph page, against `to-pprof`, and of opening it."""

import shutil
import time
from pathlib import Path

from measuring import TRACESYM, cpu_and_megabytes, print_header, print_row, verdict
from scaling import Shape, write_trace

_WATCH = """window.longest = 0;
new PerformanceObserver((tasks) => {
  longest = Math.max(longest, ...tasks.getEntries().map((task) => task.duration));
}).observe({ type: "longtask" });"""
_ACTIONS = {
    "change the value": ("select_option", "#type", "alloc_space"),
    "click a row": ("click", "#table tbody button"),
    "zoom": ("press", "#table tbody button", "Enter"),
    "reset the zoom": ("click", "#reset"),
    "bottom-up": ("select_option", "#view", "bottom-up"),
    "search": ("fill", "#search", "py.*object"),
    "next match": ("click", "#next"),
    "change the value again": ("select_option", "#type", "alloc_objects"),
    "another dump": ("select_option", "#dump", "5"),
    "top-down": ("select_option", "#view", "top-down"),
    "more rows": ("click", "#more"),
}


def run(traces: Path, symbols: Path, library: Path, scratch: Path) -> None:
    print_header("`flamegraph` of", "CPU, to `to-pprof`'s", "Memory, likewise", "Size", "Result")
    inputs: dict[str, list[str | Path]] = {}
    for name, shape in {
        "50,000 stacks, 60 deep, in 30 dumps": Shape(samples=50_000, dumps=30, depth=60),
        "2,000 small dumps": Shape(samples=50, dumps=2000),
    }.items():
        write_trace(trace := scratch / f"{shape.dumps}.pftrace", shape, library)
        inputs[name] = [trace, "-s", library]
    inputs["python"] = [traces / "python/trace.pftrace", "-s", symbols / "python/symbols"]
    page = scratch / "page.html"
    for name, arguments in inputs.items():
        flags = *arguments, "--no-discover", "--no-cache", "-o", page
        pprof, ours = (
            cpu_and_megabytes([TRACESYM, job, *flags]) for job in ("to-pprof", "flamegraph")
        )
        cpu, memory, size = ours[0] / pprof[0], ours[1] / pprof[1], page.stat().st_size / 1e6
        is_met = cpu <= 3 and memory <= 2 and (name != "python" or size <= 5)
        print_row(name, f"{cpu:.1f}", f"{memory:.1f}", f"{size:.1f} MB", verdict(is_met))
    _open(page)


def _open(path: Path) -> None:
    from playwright.sync_api import sync_playwright

    print_header("In Chromium", "Takes", "Blocks the page for", "Result")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.add_init_script(_WATCH)
        for name, (method, *arguments) in ({"open": ("goto", path.as_uri())} | _ACTIONS).items():
            started = time.perf_counter()
            getattr(page, method)(*arguments)
            page.wait_for_selector("body[aria-busy=false]")
            seconds = time.perf_counter() - started
            page.wait_for_timeout(100)
            longest = page.evaluate("[longest, longest = 0][0]") / 1000
            print_row(name, f"{seconds:.2f} s", f"{longest:.2f} s", verdict(longest < 0.5))
