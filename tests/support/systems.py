"""Skipping a test where the operating system lacks a feature that the test is about."""

import sys
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"


def needs_posix(feature):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows lacks {feature}")


def link(path, target):
    """Make a symbolic link. Windows allows that only to privileged users, and Wine ignores it."""
    try:
        Path(path).symlink_to(target)
    except OSError:
        if not IS_WINDOWS:
            raise
    if not Path(path).is_symlink():
        pytest.skip("this system lacks symbolic links")
