"""What the search for symbols came to, for each library and as a whole."""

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
    """What became of one build of a library."""

    rows: Ints
    """Which of the frames are its own."""
    places: FrameTable
    """For each of those, the frame to look up, which is nearly always itself."""
    lines: LineColumns
    file: SymbolFile | None = None
    is_given: bool = False
    """The sources that the user named had a file for it."""
    rejected: list[Rejection] = field(default_factory=list)
    outside_code: Sequence[int] = ()
    """Those of `rows` that lie outside the file's code."""
    problem: str = ""
    """With `cause`, a fault that cost some of the answers."""
    cause: Reason | None = None
    checksums: dict[str, bytes] = field(default_factory=dict)
    """Of source files, by their recorded paths."""


class SearchSummary(NamedTuple):
    """The search options that were used, and the files that matched nothing."""

    matches_by_name: bool = False
    has_servers: bool = False
    unused: tuple[Rejection, ...] = ()
