"""Write examples/startup: a simulated Android app that starts slowly and then misses frames.

Run it from the repository's root, as `python -m tests.support.simulate_startup`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support import made
from tests.support import system_traces as system
from tests.support.system_traces import MS

_PID, _FRAME_MS = 4021, 16
_STACKS = {
    1: "android.app.ActivityThread.main android.view.View.layout android.view.View.onLayout",
    2: "android.app.ActivityThread.main com.shop.CartAdapter.onBind com.shop.Prices.format",
    3: "android.app.ActivityThread.main com.shop.CartAdapter.onBind com.shop.Thumbnails.decode",
}
_FRAMEWORK, _FORMAT, _DECODE = _STACKS


class _MainThread:
    def __init__(self) -> None:
        self.time = 500 * MS
        self.events = [system.switch(self.time, 0, system.RUNNABLE, _PID)]
        self.packets = []

    @contextmanager
    def slice(self, name: str) -> Iterator[None]:
        self.time += 1000
        self.events.append(system.mark(self.time, f"B|{_PID}|{name}", _PID))
        yield
        self.time += 1000
        self.events.append(system.mark(self.time, f"E|{_PID}", _PID))

    def run(self, milliseconds: int, stack: int = _FRAMEWORK) -> None:
        for _ in range(milliseconds):
            self.packets.append(made.sample(stack, self.time + MS // 2, _PID, _PID))
            self.time += MS

    def wait(self, milliseconds: int, state: int) -> None:
        self.events.append(system.switch(self.time + 1, _PID, state, 0))
        self.time += milliseconds * MS
        self.events.append(system.waking(self.time - MS // 10, _PID))
        self.events.append(system.switch(self.time, 0, system.RUNNABLE, _PID))


def _start(thread: _MainThread, is_slow: bool) -> None:
    with thread.slice("bindApplication"):
        thread.run(45)
        with thread.slice("Database.open"):
            thread.run(12)
            thread.wait(70, system.BLOCKED)
        if is_slow:
            with thread.slice("Analytics.init"):
                thread.run(3)
                thread.wait(600, system.SLEEPING)
    with thread.slice("activityStart"), thread.slice("inflate"):
        thread.run(60)
    with thread.slice("activityResume"):
        thread.run(20)
    thread.events += system.launch(480 * MS, thread.time + MS)


def _scroll(thread: _MainThread, is_slow: bool) -> None:
    for token in range(100, 140):
        thread.wait(10, system.SLEEPING)
        start = thread.time
        with thread.slice(f"Choreographer#doFrame {token}"):
            with thread.slice("RV OnBindView"):
                thread.run(1, _FORMAT)
                thread.run(30 if is_slow and token % 8 == 0 else 0, _DECODE)
            with thread.slice("traversal"):
                thread.run(4)
        is_late = thread.time - start > _FRAME_MS * MS
        jank_type = system.APP_IS_LATE if is_late else system.ON_TIME
        thread.packets += system.frame(token, start, thread.time, jank_type, _PID)


def main() -> None:
    defaults = {"perf_sample_defaults": {"timebase": {"frequency": 1000}}}
    stacks = made.interned(_STACKS, path="/data/app/base.apk", trace_packet_defaults=defaults)
    app = made.process(_PID, "com.shop", threads={_PID: "com.shop"})
    for name, is_slow in (("slow", True), ("fixed", False)):
        _start(thread := _MainThread(), is_slow)
        _scroll(thread, is_slow)
        packets = made.CLOCKS, app, stacks, system.bundle(thread.events), *thread.packets
        Path(f"examples/startup/{name}.pftrace").write_bytes(made.trace(*packets))


if __name__ == "__main__":
    main()
