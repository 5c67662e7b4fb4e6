"""Formatting and parsing amounts with units. A KB is 1,024 bytes, as in pprof."""

from __future__ import annotations

import re

_SCALES = {
    "bytes": {"B": 1, "KB": 1 << 10, "MB": 1 << 20, "GB": 1 << 30, "TB": 1 << 40},
    "nanoseconds": {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9},
}


def amount(value: float, unit: str, is_change: bool = False) -> str:
    sign = "+" if is_change and value > 0 else ""
    if unit not in _SCALES or not value:
        return f"{sign}{value:,.0f}"
    fitting = [(name, size) for name, size in _SCALES[unit].items() if size <= max(abs(value), 1)]
    name, size = fitting[-1]
    decimals = 1 if abs(value) >= 10 * size else 2
    return f"{sign}{value / size:,.{0 if size == 1 else decimals}f} {name}"


def parse_amount(text: str, unit: str) -> float | None:
    """Parse a number with an optional suffix of `unit`, such as `2MB`. Return None if invalid."""
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([a-z]*)", text.lower().replace("ib", "b"))
    scale = {"": 1} | {name.lower(): size for name, size in _SCALES.get(unit, {}).items()}
    return float(match[1]) * scale[match[2]] if match and match[2] in scale else None


def share(part: float, whole: float) -> str:
    return f"{100 * part / whole:.1f}%" if whole else ""
