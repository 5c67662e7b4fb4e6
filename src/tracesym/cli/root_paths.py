"""Paths from GC roots to Java objects, formatted as text and as JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import tracesym

_STATIC = re.compile(r"java\.lang\.Class<(.*)>")


def describe(paths: Sequence[tracesym.RootPath]) -> dict[str, object]:
    return {
        "paths": [
            [
                {"class": name, "field": field, "is_repeated": is_repeated}
                for name, field, is_repeated in path.steps
            ]
            for path in paths
        ],
        "path_roots": [path.root for path in paths],
        "path_counts": [path.object_count for path in paths],
    }


def lines(paths: Sequence[tracesym.RootPath], count: int) -> Iterator[str]:
    """Format GC root paths, each from its last static field on. They lead to `count` objects."""
    for root, steps, its_count in paths:
        whom = "held" if its_count == count else f"{its_count:,} held"
        whom = whom if its_count else "also held"
        kind = root.removeprefix("ROOT_").replace("_", " ").lower()
        kind = kind.replace("jni", "JNI").replace("vm", "VM")
        statics = [at for at, step in enumerate(steps[:-1]) if _STATIC.fullmatch(step.java_class)]
        if len(steps) == 1:
            yield f"{whom} as a root ({kind})"
        else:
            yield f"{whom} by" if statics else f"{whom} from a root ({kind}) by"
        for place, step in enumerate(steps[max(statics, default=0) : -1]):
            yield f"{'  -> ' if place else '     '}{_text(step)}"


def _text(step: tracesym.Step) -> str:
    name = step.java_class
    if static := _STATIC.fullmatch(name):
        name = f"static {static[1]}"
    field = f".{step.field}" if step.field not in ("", "[]") else ""
    return name + field + (" ... (a chain, folded)" if step.is_repeated else "")
