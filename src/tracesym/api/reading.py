"""Reading a trace."""

from tracesym.model.notices import Progress, no_progress
from tracesym.trace.origin import Source
from tracesym.trace.reader import Reader
from tracesym.trace.trace import Contents, Trace
from tracesym.trace.visitor import ProfileVisitor


def load(source: Source, *, progress: Progress = no_progress) -> Trace:
    """Read a trace from a path, bytes, a binary file or a `perfetto` Trace message.

    It may be wrapped in gzip, zstd, zip or tar. One that is cut short loads as far as it is
    whole, and `notices` says so. Raises InputError if it is no trace.
    """
    return Trace(Contents(source, progress))


def visit(source: Source, visitor: ProfileVisitor) -> None:
    """Stream a trace through a visitor. `source` is anything that `load` takes."""
    Reader(source, visitor).read(no_progress)
