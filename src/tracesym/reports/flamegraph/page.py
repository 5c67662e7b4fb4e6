"""A flame graph as one HTML file: page.html, with its style, data and script inlined."""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from enum import StrEnum, auto
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.files import Destination, writing
from tracesym.base.phrases import spelled
from tracesym.core.ragged import Ints
from tracesym.model.profile import Profile
from tracesym.reports.diff import stable_name
from tracesym.reports.flamegraph.columns import columns_for, packed
from tracesym.reports.grouping import function_of
from tracesym.reports.leaks.ranking import Growth

_MODULES = (
    "data", "state", "words", "calls", "selection", "boxes", "functions", "matching", "search",
    "elements", "colours", "graph", "navigation", "strip", "details", "table", "leaks", "controls",
    "keys", "main",
)  # fmt: skip
"""The flame graph's JavaScript modules. Each comes after the modules that it imports."""
_MARK_KEYS = "start", "end", "title", "process", "isStartup"


class Axis(StrEnum):
    """What a flame graph's timeline runs over: heap dumps, time, or two compared profiles."""

    NONE = auto()
    DUMPS = auto()
    TIME = auto()
    SIDES = auto()
    """The timeline compares two profiles: step 0 is the baseline, and step 1 the new profile."""


class Mark(NamedTuple):
    """A start-up or a missed frame, in seconds from the trace's start."""

    start: float
    end: float
    title: str
    process: str
    is_startup: bool


class Page(NamedTuple):
    profile: Profile
    """In this profile's timeline, each time is a step number, not seconds."""
    axis: Axis
    seconds: Sequence[float] = ()
    """The time of each heap dump, or the times that bound the steps."""
    dump_seconds: Sequence[tuple[str, Sequence[float]]] = ()
    """The title of each process, with the times of its heap dumps."""
    made_with: str = ""
    """The options that selected the page's samples."""
    marks: Sequence[Mark] = ()
    leaks: Sequence[Growth] = ()
    """The fastest leaks, of `leak_count` in all."""
    leak_count: int = 0
    leak_rows: Ints | None = None
    """Each sample's leak, as `LeakMarks.of_samples` numbers it."""
    variances: NDArray[np.float64] | None = None
    """If two profiles are compared, the sampling variance of each of the profile's values."""
    is_by_dominators: bool = False


def write_page(content: Page, title: str, base_title: str, destination: Destination) -> None:
    profile = content.profile
    name_of = stable_name if content.axis is Axis.SIDES else function_of
    columns = columns_for(profile, name_of, content.leak_rows, content.variances)
    data = {
        "title": title if profile.name in (title, "profile") else f"{title}: {profile.name}",
        "baseTitle": base_title,
        "noun": profile.frame_noun,
        "isByDominators": content.is_by_dominators,
        "warnings": [spelled(str(notice)) for notice in profile.notices],
        "comments": profile.comments,
        "sampleTypes": [
            column._asdict() | {"meaning": profile.meaning_of(column).name}
            for column in profile.sample_types
        ],
        "defaultType": profile.sample_type().name,
        "axis": content.axis,
        "seconds": content.seconds,
        "dumpSeconds": content.dump_seconds,
        "madeWith": content.made_with,
        "marks": [dict(zip(_MARK_KEYS, mark, strict=True)) for mark in sorted(content.marks)],
        "leaks": list(map(_described, content.leaks)),
        "leakCount": content.leak_count,
        "owners": [owner._asdict() for owner in columns.owners],
        "texts": columns.texts,
        "lengths": {name: len(column) for name, column in columns.numbers.items()},
        "columns": _as_text(b"".join(map(packed, columns.numbers.values()))),
        "variances": _as_text(columns.variances.astype("<f8").tobytes()),
    }
    parts = {
        "STYLE": _read("page.css"),
        "SCRIPT": _script(),
        # Escape `<`, so that no name in the data can close the script element.
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    page = re.sub(r"/\*([A-Z]+)\*/", lambda slot: parts[slot[1]], _read("page.html"))
    with writing(destination) as output:
        output.write(page.encode())


def _described(leak: Growth) -> dict[str, object]:
    line, place = leak.line, []
    if line and line.function != leak.function:
        place.append(f"in the inlined {line.function}")
    if line and line.file:
        place.append(f"at {line.file}:{line.line}")
    return {
        "name": leak.function,
        "place": " ".join(place),
        "bytesPerMinute": leak.bytes_per_minute,
    }


def _as_text(raw: bytes) -> str:
    return base64.b64encode(zlib.compress(raw, level=4)).decode()


def _script() -> str:
    """Join the script modules into one, since a page opened from a file cannot import modules."""
    joined = "\n".join(_read(f"script/{name}.js") for name in _MODULES)
    return re.sub(r"^(import [^;]+;\n|export )", "", joined, flags=re.MULTILINE)


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
