import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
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
import multiprocessing, os, signal, sys, time
from tracesym.base.pool import worker_pool
multiprocessing.set_start_method("spawn")
print("started", flush=True)
with worker_pool(1) as pool:
    print(pool.submit(os.getpid).result(), flush=True)
    pool.submit(time.sleep, 600)
    sys.stdin.read()
    raise KeyboardInterrupt
"""


@pytest.mark.parametrize("is_killed", [False, True], ids=["interrupted", "killed"])
def test_a_script_with_no_guard_runs_once_and_leaves_no_worker(is_killed):
    Path("script.py").write_text(SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "script.py"], text=True, **pipes) as script:
        assert script.stdout.readline() == "started\n"
        worker = psutil.Process(int(script.stdout.readline()))
        if is_killed:
            script.kill()
        else:
            script.stdin.close()

    def is_running():
        with suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 20
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running()
