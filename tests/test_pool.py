import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pytest

import tracesym
from tests.support.data import SHOP_TRACE
from tracesym.base.pool import start, worker_pool


def test_errors_come_back_and_a_dead_workers_task_is_run_here():
    here, failures = os.getpid(), []
    with worker_pool(1) as pool:
        with pytest.raises(ZeroDivisionError):
            start(pool, lambda: 1 / 0, failures.append)()
        assert start(pool, lambda: os.getpid() == here or os._exit(1), failures.append)()
    assert [isinstance(error, BrokenExecutor) for error in failures] == [True]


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


def test_merge_works_in_a_process_that_may_have_no_children():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(tracesym.merge, [[SHOP_TRACE] * 3], {"jobs": 2}).count == 3
