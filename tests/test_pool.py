import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP_TRACE
from tracesym.base.pool import worker_pool


def test_the_work_is_done_in_another_process():
    with worker_pool(1) as pool:
        assert pool.submit(os.getpid).result() != os.getpid()


def test_merge_reads_in_other_processes(monkeypatch):
    monkeypatch.setattr("tracesym.reports.merge.read_input", None)  # A worker imports its own.
    assert tracesym.merge([SHOP_TRACE] * 3, jobs=2).count == 3


def test_a_worker_that_dies_is_an_error_that_says_what_to_do():
    with worker_pool(1) as pool, pytest.raises(tracesym.TracesymError, match="use jobs=1"):
        pool.submit(os._exit, 1).exception()
        tracesym.merge([SHOP_TRACE] * 3, executor=pool)


SCRIPT = """
import multiprocessing, os, time
from tracesym.base.pool import worker_pool
multiprocessing.set_start_method("spawn")
print("started", flush=True)
with worker_pool(1) as pool:
    print(pool.submit(os.getpid).result(), flush=True)
    pool.submit(time.sleep, 600).result()
"""


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_script_with_no_guard_runs_once_and_leaves_no_worker(how):
    Path("script.py").write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}

    def allow_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(
        [sys.executable, "script.py"], preexec_fn=allow_interrupts, **pipes
    ) as script:
        assert script.stdout.readline() == b"started\n"
        worker = int(script.stdout.readline())
        script.send_signal(how)
        assert script.stdout.read() == b""

    def is_running():
        state = subprocess.run(
            ["ps", "-o", "stat=", "-p", str(worker)], capture_output=True, text=True
        )
        return state.stdout.strip()[:1] not in ("", "Z")

    deadline = time.monotonic() + 20
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running()
