"""Running the command in a process of its own, perhaps under caps."""

import subprocess
import sys

import pytest

from tests.support.systems import IS_WINDOWS


def cap(resource, most):
    """Return set-up code that caps a resource."""
    if IS_WINDOWS and resource == "FSIZE":
        pytest.skip("Windows lacks a cap on the size of a file")
    if IS_WINDOWS:  # With no such cap to set, the process checks its own use as it exits.
        used = {"DATA": "memory_info().peak_wset", "CPU": "cpu_times().user"}[resource]
        check = f"psutil.Process().{used} > {most} and os._exit(99)"
        return f"import atexit, os, psutil; atexit.register(lambda: {check})\n"
    if sys.platform == "darwin" and resource == "DATA":
        return ""  # macOS refuses to set this cap.
    return f"import resource; resource.setrlimit(resource.RLIMIT_{resource}, ({most}, {most}))\n"


def start(*arguments, setup="", **options):
    program = f"import signal, sys, tracesym.cli.main as m\n{setup}\nsys.exit(m.main())"
    command = [sys.executable, "-B", "-c", program, *map(str, arguments), "--no-discover"]
    return subprocess.Popen(
        command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    )


def finish(process):
    out, err = process.communicate()
    assert b"Traceback" not in err, err.decode()
    assert process.returncode != 99, "the process used more than its cap"
    return process.returncode, out, err.decode()
