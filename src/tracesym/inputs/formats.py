"""The table of input formats. A file's format is detected from its content, not its name."""

import importlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeAlias

from tracesym.base.cache import Cache
from tracesym.base.containers import Member
from tracesym.base.errors import InputError
from tracesym.base.files import StrPath, hprof_files_in
from tracesym.base.phrases import listed
from tracesym.inputs import perfetto
from tracesym.inputs.origin import Opened, Origin, Source, name_of
from tracesym.inputs.perfetto.manifest import is_manifest
from tracesym.inputs.recognize import is_hidden, why_not_a_trace
from tracesym.model.frame_table import FramePreview
from tracesym.model.heap_graph import HeapGraph
from tracesym.model.notices import Notice, Progress, no_progress
from tracesym.model.profile import Profile
from tracesym.model.recorded_files import RecordedFiles
from tracesym.model.trace import Trace

Sources: TypeAlias = Source | list[StrPath] | tuple[StrPath, ...]


class InputFormat(Protocol):
    def recognizes(self, first: Member) -> bool:
        """Return whether a file, or a member of an archive, is in this format."""

    def read(self, opened: Opened) -> Trace | Profile:
        """Return a Trace if the input has frames to symbolize, or else a finished Profile."""


class _Deferred:
    """A format whose module is imported only if no earlier format recognizes the file."""

    def __init__(self, module: str) -> None:
        self._module = f"tracesym.inputs.{module}"

    def recognizes(self, first: Member) -> bool:
        return self._format().recognizes(first)

    def read(self, opened: Opened) -> Trace | Profile:
        return self._format().read(opened)

    def _format(self) -> InputFormat:
        return importlib.import_module(self._module)


_OTHER_RECORDINGS = _Deferred("hprof"), _Deferred("perf.perf_data"), _Deferred("perf.report_sample")
_FINISHED_PROFILES = _Deferred("pprof"), _Deferred("folded")
FORMATS: list[InputFormat] = [perfetto, *_OTHER_RECORDINGS, *_FINISHED_PROFILES]
"""If an archive holds several formats, only the earliest format in this list is read."""


@contextmanager
def opened_input(
    origin: Origin, progress: Progress = no_progress
) -> Iterator[tuple[InputFormat, Opened]]:
    """Detect the input's format, and open the members that are in that format."""
    with origin.unwrapped(progress) as opened:
        first = next(opened.members, None)
        if first and not first.names:
            if (input_format := _format_of(first)) is None:
                message = f"not a Perfetto trace: {why_not_a_trace(first)}"
                raise InputError.about(origin.name, message)
            yield input_format, opened._replace(members=iter([first]), listing=[first])
            return
        every = [first, *opened.members] if first else []
    held = [_format_of(member) for member in every if not is_hidden(member)]
    if (chosen := next((known for known in FORMATS if known in held), None)) is None:
        raise InputError.about(origin.name, "not a Perfetto trace: the archive holds no trace")

    def is_used(member: Member) -> bool:
        return _format_of(member) is chosen and not is_hidden(member)

    used = list(filter(is_used, every))
    notices = list(_left_out((member for member in every if not is_used(member)), used))
    with origin.unwrapped(progress) as opened:
        members = filter(is_used, opened.members)
        yield chosen, opened._replace(members=members, listing=used, notices=notices)


def read_input(
    source: Sources | Origin,
    progress: Progress = no_progress,
    files: RecordedFiles | None = None,
    cache: Cache | None = None,
    look_ahead: Callable[[FramePreview], None] | None = None,
) -> Trace | Profile:
    if isinstance(source, list | tuple):
        return _series(listed(map(name_of, source)), source, progress)
    if isinstance(source, str | os.PathLike) and os.path.isdir(source):
        return _series(os.fspath(source), [source], progress)
    origin = source if isinstance(source, Origin) else Origin(source)
    with opened_input(origin, progress) as (input_format, opened):
        opened = opened._replace(files=files, progress=progress, cache=cache, look_ahead=look_ahead)
        content = input_format.read(opened)
    if not opened.notices:
        return content
    return replace(content, notices=(*opened.notices, *content.notices))


def load(source: Sources, *, progress: Progress = no_progress) -> Trace:
    """Read a trace from a path, bytes, a binary file or a `perfetto` Trace message.

    The trace may be wrapped in gzip, zstd, zip or tar. A truncated trace loads up to the cut, and
    `notices` reports the truncation. A folder or a list of paths is read as one series of `.hprof`
    files. Raises InputError if the input is not a trace.
    """
    return as_trace(read_input(source, progress), name_of(source))


def as_trace(content: Trace | Profile, name: str) -> Trace:
    if isinstance(content, Profile):
        raise InputError.about(name, "not a Perfetto trace: it is a pprof profile or folded stacks")
    return content


def _series(name: str, paths: Sequence[StrPath], progress: Progress) -> Trace:
    """Read `.hprof` files as one series. In a folder, they are recognized by their names."""
    from tracesym.inputs import hprof

    graphs: list[HeapGraph] = []
    notices: list[Notice] = []
    files: dict[Path, StrPath] = {}
    for path in paths:
        found = hprof_files_in(path) if os.path.isdir(path) else [path]
        files |= {Path(file).resolve(): file for file in found}
    for file in files.values():
        try:
            content = read_input(file, progress)
        except InputError as error:
            if file in paths and not os.path.exists(file):
                raise
            notices.append(hprof.left_out(str(error)))
            continue
        if isinstance(content, Profile) or not any(it.records for it in content.heap_graphs):
            raise InputError.about(file, "is not an .hprof file, so it cannot be part of a series")
        graphs += content.heap_graphs
        notices += (notice.with_prefix(f"{file}: ") for notice in content.notices)
    if not graphs:
        cause = notices[0].message if notices else "is a folder, and holds no .hprof file"
        raise InputError.about(name, cause)
    return hprof.series_of(name, graphs, notices)


def _format_of(member: Member) -> InputFormat | None:
    return next((known for known in FORMATS if known.recognizes(member)), None)


def _left_out(members: Iterable[Member], used: list[Member]) -> Iterator[Notice]:
    """Yield a notice per skipped archive member. Totals are invalid if it may be a recording."""
    used = [member for member in used if not is_manifest(member)]
    suffixes = {PurePosixPath(member.names[-1]).suffix for member in used}
    read = listed("!".join(member.names) for member in used)
    for member in members:
        name = "!".join(member.names)
        if its_format := _format_of(member):
            message = f"{name} in the archive is of another format than {read}, and is left out."
            fix = "Unpack the archive, and pass each recording on its own."
            # A finished profile is probably derived from the recording, and has no magic number.
            is_recording = its_format not in _FINISHED_PROFILES
            yield Notice("member-left-out", message, fix, invalidates_totals=is_recording)
        elif is_hidden(member):
            continue
        elif (suffix := PurePosixPath(name).suffix) in suffixes and (suffix or not member.head):
            message = f"{name} in the archive is left out: {why_not_a_trace(member)}."
            fix = "Copy it again once it is complete, or take it out of the archive."
            yield Notice("member-left-out", message, fix, invalidates_totals=True)
        else:
            yield Notice("foreign-member", f"{name} in the archive is not a trace and is left out.")
