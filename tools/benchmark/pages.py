"""The cost of making a flame graph page, against `to-pprof`, and of opening it."""

import shutil
import time
from pathlib import Path

from measuring import TRACESYM, cpu_and_megabytes, print_header, print_row, verdict
from scaling import Shape, write_trace

_UNTIL_DRAWN = """new Promise(function check(done) {
  document.title === "Flame graph" ? setTimeout(check, 5, done) : done(); })"""
_SWITCH = "type.value = 'alloc_space'; type.onchange()"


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

    print_header("In Chromium", "Opens in", "Switches value in")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.evaluate(_UNTIL_DRAWN)
        opening = time.perf_counter() - started
        page.wait_for_selector("#table[aria-busy=false]")
        started = time.perf_counter()
        page.evaluate(_SWITCH)
        print_row("python", f"{opening:.2f} s", f"{time.perf_counter() - started:.2f} s")
