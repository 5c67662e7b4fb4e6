"""The table of input formats. A file is known by its content, whatever its name."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Protocol

from tracesym.base.containers import Member
from tracesym.base.errors import InputError
from tracesym.base.phrases import listed
from tracesym.inputs import hprof, perfetto, pprof
from tracesym.inputs.origin import Opened, Origin, Source
from tracesym.inputs.perf import perf_data, report_sample
from tracesym.inputs.perfetto.manifest import is_manifest
from tracesym.inputs.recognize import (
    is_hidden,
    why_not_a_trace,
)
from tracesym.model.notices import Notice, Progress, no_progress
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace


class InputFormat(Protocol):
    def recognizes(self, first: Member) -> bool:
        """Whether a file, or a member of an archive, is of the format."""

    def read(self, opened: Opened) -> Trace | Profile:
        """A Trace if there are frames to name, or else a finished Profile."""


FORMATS: list[InputFormat] = [perfetto, hprof, perf_data, report_sample, pprof]
"""An archive that holds several formats is read as the first of them in this list."""


@contextmanager
def opened_input(
    origin: Origin, progress: Progress = no_progress
) -> Iterator[tuple[InputFormat, Opened]]:
    """Find the input's format, and open the members that are of it."""
    with origin.unwrapped(progress) as opened:
        first = next(opened.members, None)
        if first and not first.names:
            if (input_format := _format_of(first)) is None:
                raise InputError.about(
                    origin.name, f"not a Perfetto trace: {why_not_a_trace(first)}"
                )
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


def read_input(origin: Origin, progress: Progress = no_progress) -> Trace | Profile:
    with opened_input(origin, progress) as (input_format, opened):
        content = input_format.read(opened)
    if not opened.notices:
        return content
    return replace(content, notices=(*opened.notices, *content.notices))


def load(source: Source, *, progress: Progress = no_progress) -> Trace:
    """Read a trace from a path, bytes, a binary file or a `perfetto` Trace message.

    It may be wrapped in gzip, zstd, zip or tar. One that is cut short loads as far as it is
    whole, and `notices` says so. Raises InputError if it is no trace.
    """
    return as_trace(read_input(origin := Origin(source), progress), origin)


def as_trace(content: Trace | Profile, origin: Origin) -> Trace:
    if isinstance(content, Profile):
        raise InputError.about(origin.name, "not a Perfetto trace: it is a pprof profile")
    return content


def _format_of(member: Member) -> InputFormat | None:
    return next((known for known in FORMATS if known.recognizes(member)), None)


def _left_out(members: Iterable[Member], used: list[Member]) -> Iterator[Notice]:
    """A recording that is left out, or a file that is named like one, makes the input partial."""
    used = [member for member in used if not is_manifest(member)]
    suffixes = {PurePosixPath(member.names[-1]).suffix for member in used}
    read = listed("!".join(member.names) for member in used)
    for member in members:
        name = "!".join(member.names)
        if its_format := _format_of(member):
            message = f"{name} in the archive is of another format than {read}, and is left out."
            fix = "Unpack the archive, and pass each recording on its own."
            # A pprof file is most likely made from the recording, and has no sure mark either.
            yield Notice(
                "member-left-out", message, fix, invalidates_totals=its_format is not pprof
            )
        elif is_hidden(member):
            continue
        elif (suffix := PurePosixPath(name).suffix) in suffixes and (suffix or not member.head):
            message = f"{name} in the archive is left out: {why_not_a_trace(member)}."
            fix = "Copy it again once it is complete, or take it out of the archive."
            yield Notice("member-left-out", message, fix, invalidates_totals=True)
        else:
            yield Notice("foreign-member", f"{name} in the archive is not a trace and is left out.")
