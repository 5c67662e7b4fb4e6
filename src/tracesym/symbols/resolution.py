"""The results of the search for symbols, for each library and overall."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tracesym.base.errors import Reason
from tracesym.core.ragged import Ints
from tracesym.model.frame_table import FrameTable
from tracesym.model.line_columns import LineColumns
from tracesym.objects.formats import SymbolFile
from tracesym.sources.candidates import Rejection


@dataclass
class Resolution:
    """The result of symbolizing one build of a library."""

    rows: Ints
    """The rows of the frame table that belong to this library."""
    places: FrameTable
    """The frame to look up for each of `rows`. It is the row's own frame, except inside an APK."""
    lines: LineColumns
    file: SymbolFile | None = None
    is_given: bool = False
    """The sources that the user named had a file for this library."""
    rejected: list[Rejection] = field(default_factory=list)
    outside_code: Sequence[int] = ()
    """The members of `rows` whose addresses lie outside the symbol file's code."""
    problem: str = ""
    """The description of a fault that spoiled some of the answers. `cause` is the kind of fault."""
    cause: Reason | None = None
    checksums: dict[str, bytes] = field(default_factory=dict)
    """The MD5 checksums of source files, keyed by their recorded paths."""


class SearchSummary(NamedTuple):
    """The search options that were used, and the files that matched nothing."""

    matches_by_name: bool = False
    has_servers: bool = False
    unused: tuple[Rejection, ...] = ()
