"""Outside programs, which tests use as oracles and to build binaries."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import wine


def program(*names):
    """Return the first of these on PATH. A test that lacks it is skipped, except in CI."""
    is_on_linux = sys.platform == "linux" or wine.HOST_PATH
    if os.environ.get("TRACESYM_TEST_NO_PROGRAMS") or not is_on_linux:
        pytest.skip(f"needs Debian's {names[0]}")
    find = wine.find_on_host if wine.HOST_PATH else shutil.which
    return next(filter(None, map(find, names)), None) or missing(names[0])


def native_program(name):
    """Return a program that this process can talk to, wait for and kill."""
    if wine.HOST_PATH:
        pytest.skip(f"needs a Windows build of {name}")
    return program(name)


def missing(what):
    (pytest.fail if os.environ.get("TRACESYM_TEST_ALL_PROGRAMS") else pytest.skip)(f"needs {what}")


def llvm(name):
    return program(f"{name}-19")


def execute(*command, input=b"", variables=None):
    """Run a program to its end, whatever its exit code. Its streams are bytes."""
    if wine.HOST_PATH:
        return wine.run_on_host(command, input, variables)
    environment = os.environ | (variables or {})
    return subprocess.run(
        list(map(str, command)), input=input, env=environment, capture_output=True, timeout=300
    )


def run(*command, input="", variables=None):
    """Run a program that must succeed. Its streams are text."""
    done = execute(*command, input=input.encode(), variables=variables)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == 0, done.stderr
    return done


both_symbolizers = pytest.mark.parametrize(
    "symbolizer",
    [
        "builtin",
        pytest.param(
            "llvm",
            marks=pytest.mark.skipif(
                bool(wine.HOST_PATH), reason="needs a Windows build of llvm-symbolizer"
            ),
        ),
    ],
)
