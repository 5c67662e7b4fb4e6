"""A flame graph as one HTML file: page.html, with its style, data and script inlined."""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from enum import StrEnum, auto
from importlib.resources import files
from typing import NamedTuple

from tracesym.base.files import Destination, writing
from tracesym.base.phrases import spelled
from tracesym.model.profile import Profile
from tracesym.reports.diff import stable_name
from tracesym.reports.flamegraph.columns import columns_for, packed
from tracesym.reports.grouping import function_of

_MODULES = (
    "data", "words", "calls", "boxes", "functions", "search", "state", "elements",
    "graph", "strip", "details", "table", "controls", "main",
)  # fmt: skip
"""The flame graph's JavaScript modules. Each comes after the modules that it imports."""


class Axis(StrEnum):
    """What a flame graph's timeline runs over: heap dumps, time, or two compared profiles."""

    NONE = auto()
    DUMPS = auto()
    TIME = auto()
    SIDES = auto()
    """The timeline compares two profiles: step 0 is the baseline, and step 1 the new profile."""


class Page(NamedTuple):
    title: str
    base_title: str
    profile: Profile
    axis: Axis
    seconds: Sequence[float]
    """Each heap dump's time in seconds. For Axis.TIME: [first time, last time, number of steps]."""


def write_page(content: Page, destination: Destination) -> None:
    title, base_title, profile, axis, seconds = content
    name_of = stable_name if axis is Axis.SIDES else function_of
    texts, owners, numbers = columns_for(profile, name_of)
    raw = b"".join(map(packed, numbers.values()))
    warnings = [f"Warning: {spelled(str(notice))}" for notice in profile.notices]
    data = {
        "title": title if profile.name in (title, "profile") else f"{title}: {profile.name}",
        "baseTitle": base_title,
        "noun": profile.frame_noun,
        "comments": [*warnings, *profile.comments],
        "sampleTypes": [column._asdict() for column in profile.sample_types],
        "defaultType": profile.sample_type().name,
        "axis": axis,
        "seconds": seconds,
        "owners": [{"process": process, "thread": thread} for process, thread in owners],
        "texts": texts,
        "lengths": {name: len(column) for name, column in numbers.items()},
        "columns": base64.b64encode(zlib.compress(raw, level=4)).decode(),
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


def _script() -> str:
    """Join the script modules into one, since a page opened from a file cannot import modules."""
    joined = "\n".join(_read(f"script/{name}.js") for name in _MODULES)
    return re.sub(r"^(import [^;]+;\n|export )", "", joined, flags=re.MULTILINE)


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
