"""A second pass over a Perfetto trace, to find missing thread names in ftrace events."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tracesym.core import encode
from tracesym.core.cursor import Buffer
from tracesym.core.ftrace import ThreadNames, read_bundles
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.processes import ProcessNames
from tracesym.inputs.perfetto.recording import Recording
from tracesym.model.frames import text_of
from tracesym.model.recordings import ThreadId

_MOST_PASSES = 8
_NEW_TASK_TAG = encode.varint(235 << 3 | 2)
"""The encoded protobuf tag of FtraceEvent.task_newtask."""
_DISORDER_BYTES = 8 << 20
"""How far ftrace events may be out of time order in a file: one read of all CPUs' buffers."""


def add_thread_names(
    names: ProcessNames, recording: Recording, last_seen: dict[ThreadId, int]
) -> None:
    """Name the threads in `last_seen` that have no name yet, if ftrace events mention them."""
    # The ftrace search uses the packets' machine ids, so skip it if a manifest sets others.
    if (nameless := names.nameless(last_seen)) and not recording.manifest.names_machines:
        names.add_scheduled(_thread_names(recording, {it: last_seen[it] for it in nameless}))


def _thread_names(recording: Recording, last_seen: dict[ThreadId, int]) -> dict[ThreadId, str]:
    """Find thread names in ftrace events. Threads that share a tid need a pass each."""
    names: dict[ThreadId, str] = {}
    waiting = dict(last_seen)
    for _ in range(_MOST_PASSES):
        if not (threads := {(key.machine_id, tid): (key, tid) for key, tid in waiting}):
            break
        times: dict[int, dict[int, int]] = defaultdict(dict)
        for (machine_id, tid), thread in threads.items():
            times[machine_id][tid] = waiting.pop(thread)
        for machine_id, finder in _search(recording, times).items():
            found = finder.names().items()
            names |= {threads[machine_id, tid]: text_of(name) for tid, name in found if name}
    return names


def _search(recording: Recording, times: dict[int, dict[int, int]]) -> dict[int, ThreadNames]:
    finders = {machine_id: ThreadNames(by_tid) for machine_id, by_tid in times.items()}
    _read(recording, finders)
    if any(finder.must_restart for finder in finders.values()):
        for finder in finders.values():
            finder.restart()
        _read(recording, finders)
    return finders


def _read(recording: Recording, finders: dict[int, ThreadNames]) -> None:
    search = _Search(recording, finders)
    if recording.origin.packing:
        for _, member in recording.parts():
            search.read(framing.Packets(member.stream))
        return
    # Only the latest names are needed, so reading the end of a long trace is usually enough.
    stretches = recording.backwards()
    search.read_back(stretches, ThreadNames.oldest_name_time)
    search.wants_only_starts = True
    search.read_back(stretches, ThreadNames.earliest_reuse_time)


class _Search:
    def __init__(self, recording: Recording, finders: dict[int, ThreadNames]) -> None:
        self._finders = finders
        self._expander = framing.Expander(recording.origin.size)
        self.wants_only_starts = False
        """True once the thread names are found. Only new threads, which may reuse a tid, matter."""

    def read_back(self, stretches: Iterator[bytes], until: Callable[[ThreadNames], int]) -> None:
        bytes_past, finders = 0, self._finders.values()
        for stretch in stretches:
            self.read(framing.batches_in(stretch))
            times = [(finder.take_latest_time(), until(finder)) for finder in finders]
            if any(latest and latest >= wanted for latest, wanted in times):
                bytes_past = 0
            elif all(latest for latest, _ in times):
                bytes_past += len(stretch)
            if bytes_past > _DISORDER_BYTES:
                break

    def read(self, batches: Iterable[framing.Batch]) -> None:
        for records, run, packets in batches:
            if run.is_plain and run.has_ftrace and run.machine_id in self._finders:
                self._read_records(run.machine_id, records)
            for packet in packets:
                if packet.WhichOneof("data") in framing.COMPRESSED:
                    self.read(framing.batches_in(self._expander.expand(packet)))
                elif packet.ftrace_events and packet.machine_id in self._finders:
                    self._read_records(packet.machine_id, framing.record_of(packet))

    def _read_records(self, machine_id: int, records: Buffer) -> None:
        bundles = framing.packets_in(records).inner("ftrace_events")
        if self.wants_only_starts and len(bundles) > 1:  # Keep the last bundle for its timestamp.
            bundles = bundles.part(np.append(bundles.rows_with(_NEW_TASK_TAG), len(bundles) - 1))
        read_bundles(self._finders[machine_id], *bundles.places())
