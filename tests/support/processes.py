"""Running the command in a process of its own, perhaps under caps."""

import subprocess
import sys

import pytest

from tests.support.systems import IS_WINDOWS


def cap(resource, most):
    """Return set-up code that caps a resource. Windows runs with no cap on memory or CPU time."""
    if IS_WINDOWS and resource == "FSIZE":
        pytest.skip("Windows lacks a cap on the size of a file")
    if IS_WINDOWS:
        return ""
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
    return process.returncode, out, err.decode()
