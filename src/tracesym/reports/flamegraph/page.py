"""A flame graph as one HTML file. The page itself is in page.html."""

import base64
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tracesym.base.files import Destination, writing
from tracesym.core.ragged import Ints, Ragged
from tracesym.model.labels import PROCESS, THREAD, Labels
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Profile


class Layer(NamedTuple):
    """Which dump a sample's change was made by, or which side it is of."""

    dump: int = 0
    is_base: bool = False


class Box(NamedTuple):
    function: str
    place: str
    library: str


class Page(NamedTuple):
    title: str
    profile: Profile
    boxes: Sequence[Box]
    stacks: Ragged
    """The profile's distinct ones, in terms of `boxes`."""
    stack_rows: Ints
    """Each sample's."""
    layers: Sequence[Layer]
    """For each set of labels."""
    dump_seconds: Sequence[float]


def write_page(content: Page, destination: Destination) -> None:
    from isal import igzip

    title, profile, boxes, stacks, stack_rows, layers, dump_seconds = content
    texts: Numbering[str] = Numbering()
    columns = [
        profile.values.astype("<f8"),
        profile.label_rows.astype("<u4"),
        stack_rows.astype("<u4"),
        stacks.offsets.astype("<u4"),
        np.array([[texts[text] for text in box] for box in boxes], "<u4"),
        stacks.entries.astype("<u4"),
    ]
    raw = b"".join(column.tobytes() for column in columns)
    packed = igzip.compress(raw, compresslevel=2, mtime=0)
    data = {
        "title": title,
        "comments": profile.comments,
        "sampleTypes": [column._asdict() for column in profile.sample_types],
        "defaultType": profile.sample_types.index(profile.sample_type()),
        "labelSets": list(map(_describe, profile.label_sets, layers)),
        "dumpSeconds": dump_seconds,
        "texts": list(texts),
        "lengths": [column.size for column in columns],
        "columns": base64.b64encode(packed).decode(),
    }
    # With no `<` in it, no name can end the element that it is in.
    embedded = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    folder = files(__package__)
    page = (folder / "page.html").read_text("utf-8")
    page = page.replace("/*SCRIPT*/", (folder / "page.js").read_text("utf-8"))
    with writing(destination) as output:
        output.write(page.replace("/*DATA*/", embedded).encode())


def _describe(labels: Labels, layer: Layer) -> dict[str, object]:
    names = {"process": PROCESS.title(labels), "thread": THREAD.title(labels)}
    return {**names, "dump": layer.dump, "isBase": layer.is_base}
