"""Running the command in a process of its own, perhaps under caps."""

import subprocess
import sys


def cap(resource, most):
    return f"resource.setrlimit(resource.RLIMIT_{resource}, ({most}, {most}))\n"


def start(*arguments, setup="", **options):
    program = f"import resource, signal, sys, tracesym.cli.main as m\n{setup}\nsys.exit(m.main())"
    command = [sys.executable, "-B", "-c", program, *map(str, arguments), "--no-discover"]
    return subprocess.Popen(
        command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    )


def finish(process):
    out, err = process.communicate()
    assert b"Traceback" not in err, err.decode()
    return process.returncode, out, err.decode()
