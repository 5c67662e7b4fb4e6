import os
import signal
import subprocess
import sys
import time
from concurrent.futures import BrokenExecutor
from pathlib import Path

import pytest

import tracesym
from tests.support.data import shared
from tests.support.pprof import Pprof
from tracesym.base.pool import WorkerPool


@pytest.fixture
def ledger(monkeypatch):
    """A program of many units, which is shared out however small it is."""
    monkeypatch.setattr("tracesym.symbols.parallel._FILE_BYTES_PER_PROCESS", 1)
    monkeypatch.setattr("tracesym.symbols.parallel._ADDRESSES_PER_PROCESS", 1)
    return shared("cases/rust-legacy")


@pytest.mark.parametrize("can_start", [True, False])
def test_several_processes_give_the_peers_answers(ledger, monkeypatch, can_start):
    if not can_start:
        monkeypatch.setattr(sys, "executable", "/no/such/python")
    result = tracesym.read(ledger / "trace.pftrace", ledger / "symbols", jobs=3)
    assert Pprof(result.heap()).stacks() == Pprof(next(ledger.glob("peer/heap_dump*"))).stacks()


def test_errors_come_back_and_a_dead_worker_is_replaced():
    with WorkerPool(1) as pool:
        with pytest.raises(ZeroDivisionError):
            pool.submit(divmod, 1, 0).result()
        with pytest.raises(BrokenExecutor):
            pool.submit(os._exit, 1).result()
        assert pool.submit(os.getpid).result() != os.getpid()


SCRIPT = """
import multiprocessing, os, time
from tracesym.base.pool import WorkerPool
multiprocessing.set_start_method("spawn")
print("started", flush=True)
with WorkerPool(1) as pool:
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
