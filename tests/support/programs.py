"""Outside programs, which tests use as oracles and to build binaries."""

import os
import shutil
import subprocess

import pytest


def program(*names):
    """The first of these on PATH. A test that lacks it is skipped, except in CI."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found and os.environ.get("TRACESYM_TEST_ALL_PROGRAMS"):
        pytest.fail(f"needs {names[0]}")
    return found or pytest.skip(f"needs {names[0]}")


def llvm(name):
    return program(f"{name}-19")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done
