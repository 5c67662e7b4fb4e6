"""The table of input formats. A file is known by its content, whatever its name."""

from itertools import chain
from typing import Protocol

from tracesym.base.containers import Member
from tracesym.base.errors import InputError
from tracesym.inputs import hprof, perfetto, pprof
from tracesym.inputs.origin import Opened, Origin, Source
from tracesym.inputs.perf import perf_data, report_sample
from tracesym.inputs.recognize import why_not_a_trace
from tracesym.model.notices import Progress, no_progress
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace


class InputFormat(Protocol):
    def recognizes(self, first: Member) -> bool:
        """Whether an input that starts with this member is of the format."""

    def read(self, opened: Opened) -> Trace | Profile:
        """A Trace if there are frames to name, or else a finished Profile."""


FORMATS: list[InputFormat] = [hprof, perf_data, report_sample, perfetto, pprof]


def read_input(origin: Origin, progress: Progress = no_progress) -> Trace | Profile:
    with origin.unwrapped(progress) as opened:
        if (first := next(opened.members, None)) is None:
            raise InputError.about(origin.name, "not a Perfetto trace: the archive holds no trace")
        for input_format in FORMATS:
            if input_format.recognizes(first):
                return input_format.read(opened._replace(members=chain([first], opened.members)))
        raise InputError.about(origin.name, f"not a Perfetto trace: {why_not_a_trace(first)}")


def load(source: Source, *, progress: Progress = no_progress) -> Trace:
    """Read a trace from a path, bytes, a binary file or a `perfetto` Trace message.

    It may be wrapped in gzip, zstd, zip or tar. One that is cut short loads as far as it is
    whole, and `notices` says so. Raises InputError if it is no trace.
    """
    if isinstance(content := read_input(origin := Origin(source), progress), Profile):
        raise InputError.about(origin.name, "not a Perfetto trace: it is a pprof profile")
    return content
