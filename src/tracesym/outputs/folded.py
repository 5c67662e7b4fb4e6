"""Folded stacks, for flamegraph.pl, inferno and speedscope."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal

import numpy as np

from tracesym.base.errors import UsageError
from tracesym.base.files import Destination, writing
from tracesym.model.labels import Labels
from tracesym.model.profile import Location, Profile, library_name, require_profile

_LINE_BREAKERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
# Flame graph renderers would read a name's trailing number as a differential line's first count.
_TRAILING_NUMBER = re.compile(r"\s+(?=[\d.]+$)")


def write_folded(
    profile: Profile,
    destination: Destination,
    *,
    sample_type: str | None = None,
    threads: Literal["merge", "prefix", "split"] = "merge",
    cold: bool = False,
    style: Literal["plain", "ark"] = "plain",
) -> list[Path]:
    """Write a sorted line for each distinct stack. Return the files that `threads="split"` made.

    `threads="prefix"` makes the thread the root frame, and `"split"` writes `NAME.TID.EXT` for each
    thread. A sample with no thread uses its process. `cold` adds an `active` or `suspended` frame.
    """
    require_profile(profile)
    if threads not in ("merge", "prefix", "split") or style not in ("plain", "ark"):
        raise UsageError("threads must be merge, prefix or split, and style plain or ark")
    separator, before_count = ("; ", "; ") if style == "ark" else (";", " ")
    frames = [separator.join(_names(location)) for location in profile.locations]
    roots = [_roots(labels, threads, cold, style) for labels in profile.label_sets]
    owners = [_thread(labels)[0] if threads == "split" else "" for labels in profile.label_sets]
    profile = profile.take(np.flatnonzero(profile.column(sample_type)))
    files: dict[str, Counter[str]] = defaultdict(Counter)
    rows, values = profile.label_rows.tolist(), profile.column(sample_type).tolist()
    for stack, row, value in zip(profile.stacks, rows, values, strict=True):
        names = [frames[entry] for entry in reversed(stack)] or ["[no stack]"]
        files[owners[row]][separator.join(roots[row] + names)] += value
    if threads != "split":
        _write(files[""], before_count, destination)
        return []
    if not isinstance(destination, str | os.PathLike):
        raise UsageError("a file per thread needs a path to name the files after")
    named = Path(destination)
    paths = {tid: named.with_stem(f"{named.stem}.{tid}") for tid in sorted(files)}
    for tid, path in paths.items():
        _write(files[tid], before_count, path)
    return list(paths.values())


def _write(counts: Counter[str], before_count: str, destination: Destination) -> None:
    with writing(destination) as output:
        for stack in sorted(counts):
            if counts[stack]:
                output.write(f"{stack}{before_count}{counts[stack]}\n".encode(errors="replace"))


def _names(location: Location) -> list[str]:
    if not (location.mapping or location.address or location.lines):
        return ["[unknown]"]
    library = library_name(location, unknown="[anonymous]")
    names = [line.function for line in reversed(location.lines) if line.function]
    return [_one_element(name) for name in names or [f"{library}+{location.rel_pc:#x}"]]


def _one_element(name: str) -> str:
    return _TRAILING_NUMBER.sub("_", _LINE_BREAKERS.sub(" ", name).replace(";", ":").strip())


def _thread(labels: Labels) -> tuple[str, str]:
    """Return a thread's id and name. In a merged profile, which has no ids, both are the name."""
    known = {label.key: label.value for label in labels}
    name = str(known.get("thread", known.get("process", "all")))
    return re.sub(r"[^A-Za-z0-9_-]", "_", str(known.get("tid", known.get("pid", name))))[:64], name


def _roots(labels: Labels, threads: str, cold: bool, style: str) -> list[str]:
    tid, name = _thread(labels)
    status = "suspended" if ("status", "suspended", "") in labels else "active"
    thread, state = _one_element(f"{name} ({tid})" if tid.isdecimal() else name), status
    if style == "ark":
        thread, state = f"thread_id = {tid}", f"status = {status}"
    roots = [thread] if threads == "prefix" or (style, threads) == ("ark", "split") else []
    return [*roots, state] if cold else roots
