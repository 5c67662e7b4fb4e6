"""A flame graph as one HTML file. The page itself is in page.html."""

import base64
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tracesym.base.files import Destination, writing
from tracesym.model.numbering import Numbering
from tracesym.model.profile import Labels, Profile
from tracesym.model.ragged import Ints, Ragged

DUMP, BASE = "tracesym::dump", "tracesym::base"


class Site(NamedTuple):
    function: str
    place: str
    library: str


def write_page(
    profile: Profile,
    sites: Sequence[Site],
    stacks: Ragged,
    stack_rows: Ints,
    destination: Destination,
    *,
    title: str,
    dump_seconds: Sequence[float],
) -> None:
    """`stacks` are the profile's distinct ones in terms of `sites`; `stack_rows` has each sample's.

    A sample labelled DUMP holds a change made by that dump. One labelled BASE is of the old side.
    """
    from isal import igzip

    texts: Numbering[str] = Numbering()
    columns = [
        profile.values.astype("<f8"),
        profile.label_rows.astype("<u4"),
        stack_rows.astype("<u4"),
        stacks.offsets.astype("<u4"),
        np.array([[texts[text] for text in site] for site in sites], "<u4"),
        stacks.entries.astype("<u4"),
    ]
    packed = igzip.compress(
        b"".join(column.tobytes() for column in columns), compresslevel=2, mtime=0
    )
    data = {
        "title": title,
        "comments": profile.comments,
        "sampleTypes": [each._asdict() for each in profile.sample_types],
        "defaultType": profile.sample_types.index(profile.sample_type()),
        "labelSets": list(map(_describe, profile.label_sets)),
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


def _describe(labels: Labels) -> dict[str, object]:
    known = {label.key: label.value for label in labels}

    def titled(name: str, number: str) -> str:
        text = str(known.get(name, ""))
        return (
            f"{text} ({known[number]})"
            if number in known and not text.startswith(f"{number} ")
            else text
        )

    return {
        "process": titled("process", "pid"),
        "thread": titled("thread", "tid"),
        "dump": known.get(DUMP, 0),
        "isBase": BASE in known,
    }
