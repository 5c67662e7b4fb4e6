"""Outside programs, which tests use as oracles and to build binaries."""

import os
import shutil
import subprocess

import pytest


def program(*names):
    """The first of these on PATH. A test that lacks it is skipped, except in CI."""
    return next(filter(None, map(shutil.which, names)), None) or missing(names[0])


def missing(what):
    (pytest.fail if os.environ.get("TRACESYM_TEST_ALL_PROGRAMS") else pytest.skip)(f"needs {what}")


def llvm(name):
    return program(f"{name}-19")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done
