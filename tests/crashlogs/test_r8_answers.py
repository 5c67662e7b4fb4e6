"""`stack` prints what R8's own `retrace` prints."""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.data import SHARED, shared

CASES_FILE = SHARED / "public/crashes/r8-retrace-cases.jsonl"
CASES = CASES_FILE.read_text("utf-8").split("\n")[:-1] if CASES_FILE.exists() else []


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["name"])
def test_r8s_own_cases(cli, case):
    Path("map").write_bytes(case["mapping"].encode())
    Path("log").write_bytes(case["input"].encode())
    expected = case["expected"]
    if case["name"] == "ExceptionMessageWithClassNameInMessage":
        # R8 takes the `net` of `net::ERR_CONNECTION_CLOSED` for a class, which we leave alone.
        assert "net::ERR" not in expected
        expected = case["input"]
    assert cli("stack", "log", "--mapping", "map").out.splitlines() == expected.splitlines()


@pytest.mark.parametrize("name", ["callback", "inlines", "outline-complex"])
def test_frames_drawn_from_real_maps(cli, name):
    log, answer = (shared(f"public/crashes/mapping-{name}.{it}.txt.gz") for it in ("input", "r8"))
    printed = cli("stack", log, "--mapping", shared(f"public/r8/mapping-{name}.txt")).out
    assert printed.splitlines() == gzip.decompress(answer.read_bytes()).decode().splitlines()
