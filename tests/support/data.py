"""Where the recorded traces are.

A few are kept in the repository. The full set is used too if it lies beside the checkout.
"""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
SHOP = ROOT / "examples" / "shop"
SHOP_TRACE = SHOP / "trace.pftrace"
SHOP_SYMBOLS = SHOP / "symbols"


def shared(relative):
    if not (SHARED / relative).exists():
        pytest.skip("needs the full test data in ../shared")
    return SHARED / relative


def case(name):
    kept = (ROOT / "tests" / "cases" / name, ROOT / "examples" / name)
    return next((folder for folder in kept if folder.exists()), None) or shared(f"cases/{name}")


def trace_of(name):
    return case(name) / "trace.pftrace"


def folders_with(pattern):
    """Every folder of a trace that holds a match for `pattern`, as test parameters."""
    roots = [SHARED / "cases", *SHARED.glob("public/*")]
    if not SHARED.exists():
        roots = [ROOT / "examples", ROOT / "tests" / "cases"]
    folders = sorted(path.parent for root in roots for path in root.glob("*/trace.pftrace"))
    return [pytest.param(each, id=each.name) for each in folders if any(each.glob(pattern))]
