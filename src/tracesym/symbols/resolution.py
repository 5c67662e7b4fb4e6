"""The results of the search for symbols, for each library and overall."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tracesym.base.errors import Reason
from tracesym.core.ragged import Ints, groups
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import Library
from tracesym.model.line_columns import LineColumns
from tracesym.objects.formats import SymbolFile
from tracesym.sources.candidates import Rejection


@dataclass
class Resolution:
    """The result of symbolizing one build of a library."""

    rows: Ints
    """The indexes of this library's frames in the FrameTable."""
    places: FrameTable
    """The frames to symbolize, one for each of `rows`. A frame in an APK moves to its library."""
    lines: LineColumns
    file: SymbolFile | None = None
    is_given: bool = False
    """Whether a symbol source that the user named had a file for this library."""
    is_proven: bool = False
    """Whether the file has no build id, but has the inode of the file that ran."""
    rejected: list[Rejection] = field(default_factory=list)
    outside_code: Sequence[int] = ()
    """The indexes of the frames whose addresses lie outside the symbol file's code."""
    problem: str = ""
    """A fault, such as damage, that left some addresses poorly symbolized. `cause` is its kind."""
    cause: Reason | None = None
    checksums: dict[str, bytes] = field(default_factory=dict)
    """The MD5 checksums of source files, keyed by their recorded paths."""


def blanks_by_build(rows: Ints, places: FrameTable) -> dict[Library, Resolution]:
    """Group frames by library build. A build loaded from several paths is keyed by the first."""
    firsts: dict[bytes | str, Library] = {}
    parts: dict[Library, list[Ints]] = defaultdict(list)
    for mapping_row, part in groups(places.mapping_rows):
        if mapping := places.mappings[mapping_row]:
            library = mapping.library
            parts[firsts.setdefault(library.build_id or library.path, library)].append(part)
    joined = {library: np.concatenate(its_parts) for library, its_parts in parts.items()}
    return {
        library: Resolution(rows[own], places.take(own), LineColumns.blank(len(own)))
        for library, own in joined.items()
    }


class SearchSummary(NamedTuple):
    """The options used to look for symbol files, and the user's files that matched no library."""

    matches_by_name: bool = False
    has_servers: bool = False
    unused: tuple[Rejection, ...] = ()
    has_used_given_file: bool = False
    """A JIT map, a copy of kallsyms or a binary with no build id that the user passed was used."""
    unlisted: Collection[Library] = ()
    """The libraries whose build ids perf did not record."""
