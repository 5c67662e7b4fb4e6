"""Paths from GC roots to Java objects, formatted as text and as JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import tracesym
from tracesym.base.phrases import counted
from tracesym.base.units import amount

_STATIC = re.compile(r"java\.lang\.Class<(.*)>")


def describe(paths: Sequence[tracesym.RootPath]) -> dict[str, object]:
    return {
        "paths": list(map(describe_steps, paths)),
        "path_roots": [path.root for path in paths],
        "path_counts": [path.object_count for path in paths],
        "path_bytes": [path.retained_bytes for path in paths],
    }


def describe_steps(path: tracesym.RootPath) -> list[dict[str, object]]:
    return [
        {"class": name, "field": field, "is_repeated": is_repeated}
        for name, field, is_repeated in path.steps
    ]


def lines(paths: Sequence[tracesym.RootPath], count: int, other_count: int = 0) -> Iterator[str]:
    """Format GC root paths, each from its last static field on. They lead to `count` objects."""
    for path in paths:
        whom = "held" if path.object_count else "also held"
        if 0 < path.object_count < count:
            whom = f"{path.object_count:,} ({amount(path.retained_bytes, 'bytes')}) held"
        kind = path.root.removeprefix("ROOT_").replace("_", " ").lower()
        kind = kind.replace("jni", "JNI").replace("vm", "VM")
        first = path.first if path.cut is None else min(path.first, path.cut)
        if len(path.steps) == 1:
            yield f"{whom} as a root ({kind})"
        elif _STATIC.fullmatch(path.steps[first].java_class):
            yield f"{whom} by"
        else:
            yield f"{whom} from a root ({kind}) by"
        for at, step in enumerate(path.steps[first:-1], first):
            mark = "  <-- cut here" if at == path.cut else ""
            yield f"{'     ' if at == first else '  -> '}{_text(step)}{mark}"
    if other_count:
        yield f"and {counted(other_count, 'more path')}"


def _text(step: tracesym.Step) -> str:
    name = step.java_class
    if static := _STATIC.fullmatch(name):
        name = f"static {static[1]}"
    field = f".{step.field}" if step.field not in ("", "[]") else ""
    return name + field + (" ... (a chain, folded)" if step.is_repeated else "")
