"""The table of input formats. A file is known by its content, whatever its name."""

from importlib import import_module
from itertools import chain
from typing import NamedTuple, Protocol

from tracesym.base.containers import Member
from tracesym.base.errors import InputError
from tracesym.inputs import perfetto, pprof
from tracesym.inputs.origin import Opened, Origin, Source
from tracesym.inputs.recognize import HPROF_MAGIC, PERF_MAGIC, REPORT_SAMPLE_MAGIC, why_not_a_trace
from tracesym.model.notices import Progress, no_progress
from tracesym.model.profile import Profile
from tracesym.model.trace import Trace


class InputFormat(Protocol):
    def recognizes(self, first: Member) -> bool:
        """Whether an input that starts with this member is of the format."""

    def read(self, opened: Opened) -> Trace | Profile:
        """A Trace if there are frames to name, or else a finished Profile."""


class ByMagic(NamedTuple):
    """A format whose module, with its `read`, is imported only once a file of it is met."""

    magic: bytes
    module: str

    def recognizes(self, first: Member) -> bool:
        return first.head.startswith(self.magic)

    def read(self, opened: Opened) -> Trace:
        trace: Trace = import_module(self.module).read(opened)
        return trace


FORMATS: list[InputFormat] = [
    ByMagic(HPROF_MAGIC, "tracesym.inputs.hprof"),
    ByMagic(PERF_MAGIC, "tracesym.inputs.perf.perf_data"),
    ByMagic(REPORT_SAMPLE_MAGIC, "tracesym.inputs.perf.report_sample"),
    perfetto,
    pprof,
]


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
