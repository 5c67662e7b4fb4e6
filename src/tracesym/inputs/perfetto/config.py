"""The profiles that a trace's config requested, and which of them are missing from the trace."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from google.protobuf.message import DecodeError

from tracesym._proto import packets_pb2 as pb
from tracesym.base.phrases import Arguments, Phrase
from tracesym.model.frames import text_of
from tracesym.model.kinds import Kind
from tracesym.model.notices import Notice
from tracesym.model.recordings import NAMES_BEFORE_START_UP, Process

_PROFILERS = {
    Kind.HEAP: "android.heapprofd",
    Kind.JAVA_HEAP: "android.java_hprof",
    Kind.CPU: "linux.perf",
}
_SLICE_SOURCES = "linux.ftrace", "track_event", "org.chromium.trace_event"
_KINDS = {name: kind for kind, name in _PROFILERS.items()}


class _Target(NamedTuple):
    kind: Kind
    wanted: str | int
    """The pid or the command line of a process to profile. A command line may contain `*`."""

    def matches(self, process: Process) -> bool:
        if isinstance(self.wanted, int):
            return process.pid == self.wanted
        # A pattern with a leading slash matches the whole path. Others match the last component.
        name = process.name if self.wanted.startswith("/") else process.name.rpartition("/")[2]
        if fnmatchcase(name, self.wanted) or name == self.wanted.partition(" ")[0]:
            return True
        is_normalized = self.kind is not Kind.CPU and "*" not in self.wanted
        return is_normalized and _normalized(process.name) == _normalized(self.wanted)


class Config:
    def __init__(self) -> None:
        self.sampling_interval = 0
        self.frequency = 0
        self.heaps: list[str] = []
        self.keeps_earlier_ftrace = False
        self._slice_buffers: set[int] = set()
        self._data_sources: list[str] = []
        self._buffers: set[tuple[int, Kind]] = set()
        self._targets: list[_Target] = []

    def add(self, config: pb.TraceConfig) -> None:
        buffers = {buffer.name: index for index, buffer in enumerate(config.buffers) if buffer.name}
        for source in (entry.config for entry in config.data_sources):
            self._data_sources.append(name := text_of(source.name))
            heap, perf = source.heapprofd_config, source.perf_event_config
            self.frequency = perf.timebase.frequency or perf.sampling_frequency or self.frequency
            self.sampling_interval = heap.sampling_interval_bytes or self.sampling_interval
            self.heaps += map(text_of, heap.heaps)
            self.keeps_earlier_ftrace |= source.ftrace_config.preserve_ftrace_buffer
            buffer = buffers.get(source.target_buffer_name, source.target_buffer)
            if name in _SLICE_SOURCES:
                self._slice_buffers.add(buffer)
            if kind := _KINDS.get(name):
                self._buffers.add((buffer, kind))
                self._targets += _targets_of(source, kind)

    @property
    def only_target(self) -> str:
        """The name of the process to profile, if heapprofd's config names exactly one, or ""."""
        wanted = self._wanted(Kind.HEAP)
        if len(wanted) != 1 or _PROFILERS[Kind.CPU] in self._data_sources:
            return ""
        return wanted[0] if isinstance(wanted[0], str) and "*" not in wanted[0] else ""

    @property
    def has_profiler(self) -> bool:
        return bool(self._buffers)

    def may_hold_slices(self, buffer: int) -> bool:
        return buffer in self._slice_buffers or not self._data_sources

    def kinds_in(self, buffer: int) -> list[Kind | None]:
        """Return the profile kinds in a trace buffer. With no config, return [None] for "any"."""
        if not self._data_sources:
            return [None]
        return [kind for index, kind in sorted(self._buffers) if index == buffer]

    def missing_targets(self, profiled: Mapping[Kind, Sequence[Process]]) -> Iterator[Notice]:
        for kind in _PROFILERS:
            targets = [target for target in dict.fromkeys(self._targets) if target.kind is kind]
            processes = profiled.get(kind, ())
            missing = [target for target in targets if not any(map(target.matches, processes))]
            unknown = [
                process
                for process in processes
                if process.name in NAMES_BEFORE_START_UP
                and not any(target.matches(process) for target in targets)
            ]
            names = [target for target in missing if isinstance(target.wanted, str)]
            if len(names) <= len(unknown):  # Assume that the unnamed processes are these targets.
                missing = [target for target in missing if target not in names]
            yield from map(_has_no_data, missing)

    def why_no_profile(self) -> list[Notice]:
        if _PROFILERS[Kind.HEAP] in self._data_sources:
            wanted = ", ".join(map(str, self._wanted(Kind.HEAP)))
            targets = f"its targets ({wanted})" if wanted else "its targets"
            message = f"heapprofd was configured, but no process matched {targets}."
            fix = "Check process_cmdline against `adb shell ps -A`, and that the app is "
            fix += "profileable or debuggable and runs during the recording."
            return [Notice("no-process-matched", message, fix)]
        if self.has_profiler:
            message = "A profiler was configured, but no process matched its targets."
            fix = "Check target_cmdline or process_cmdline, that the app is profileable or "
            fix += "debuggable, and for linux.perf that callstack_sampling is set."
            return [Notice("no-process-matched", message, fix)]
        message = f"The trace was recorded with {', '.join(self._data_sources)} only."
        fix = "Add android.heapprofd, android.java_hprof or linux.perf to the config."
        return [Notice("no-profiler", message, fix)] if self._data_sources else []

    def _wanted(self, kind: Kind) -> list[str | int]:
        return [target.wanted for target in self._targets if target.kind is kind]


def _targets_of(source: pb.DataSourceConfig, kind: Kind) -> list[_Target]:
    names: list[bytes]
    if kind is Kind.CPU:
        perf, scope = source.perf_event_config, source.perf_event_config.callstack_sampling.scope
        names = [*perf.target_cmdline, *scope.target_cmdline]
        pids = [*perf.target_pid, *scope.target_pid]
    else:
        heap = source.heapprofd_config if kind is Kind.HEAP else source.java_hprof_config
        names, pids = list(heap.process_cmdline), list(heap.pid)
    return [_Target(kind, text_of(name)) for name in names] + [_Target(kind, pid) for pid in pids]


def _normalized(command_line: str) -> str:
    """Drop the directory and any `@` suffix from a command line, as the heap profilers do."""
    return command_line.partition("@")[0].rpartition("/")[2]


def _has_no_data(target: _Target) -> Notice:
    kind, wanted = target
    return Notice(
        "target-missing",
        f"The config asks {_PROFILERS[kind]} for the process {wanted}, but the trace has no "
        f"{kind} profile of it.",
        Phrase(
            "Check that it runs during the recording and is profileable or debuggable, "
            "or leave it out with ",
            Arguments(process=...),
            " or ",
            Arguments(kind=...),
            ".",
        ),
        pid=wanted if isinstance(wanted, int) else None,
        process=wanted if isinstance(wanted, str) else "",
        invalidates_totals=True,
        kind=kind,
    )


def config_text(config: bytes) -> str:
    from google.protobuf import text_format
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import TraceConfig

    try:
        return text_format.MessageToString(TraceConfig.FromString(config))
    except DecodeError:
        return ""
