"""A second pass over a trace, for the threads that only its scheduler events name."""

from collections import defaultdict
from collections.abc import Iterable

from tracesym.core.cursor import Buffer
from tracesym.core.ftrace import ThreadNames, read_bundles
from tracesym.inputs.perfetto import framing
from tracesym.inputs.perfetto.recording import Recording
from tracesym.model.frames import text_of
from tracesym.model.recordings import ThreadId

_MOST_PASSES = 8
_DISORDER_BYTES = 8 << 20
"""Events are out of order only within one reading of all the CPUs' buffers."""


def thread_names(recording: Recording, last_seen: dict[ThreadId, int]) -> dict[ThreadId, str]:
    """Threads of several processes that had one id in turn take a pass each."""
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
    expander = framing.Expander(recording.origin.size)

    def read(batches: Iterable[framing.Batch]) -> None:
        for records, run, packets in batches:
            if run.is_plain and run.has_ftrace and run.machine_id in finders:
                read_records(run.machine_id, records)
            for packet in packets:
                if packet.WhichOneof("data") in framing.COMPRESSED:
                    read(framing.batches_in(expander.expand(packet)))
                elif packet.ftrace_events and packet.machine_id in finders:
                    read_records(packet.machine_id, framing.record_of(packet))

    def read_records(machine_id: int, records: Buffer) -> None:
        bundles = framing.packets_in(records).inner("ftrace_events")
        read_bundles(finders[machine_id], *bundles.places())

    if not recording.is_seekable:
        for _, stream in recording.parts():
            read(framing.Packets(stream))
        return
    # The latest names are wanted, so the end of a long trace is usually enough.
    settled_bytes = 0
    for stretch in recording.backwards():
        read(framing.batches_in(stretch))
        times = [(finder.take_latest_time(), finder.settled_time()) for finder in finders.values()]
        if any(latest and latest >= settled for latest, settled in times):
            settled_bytes = 0
        elif all(latest for latest, _ in times):
            settled_bytes += len(stretch)
        if settled_bytes > _DISORDER_BYTES:
            break
