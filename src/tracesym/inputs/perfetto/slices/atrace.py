"""Reading atrace's slices, which are lines of text such as `B|123|name` in ftrace print events."""

import re
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from tracesym._proto import packets_pb2 as pb
from tracesym.core.ragged import distinct_rows
from tracesym.inputs.perfetto.processes import ProcessNames
from tracesym.inputs.perfetto.slices.bundles import Bundles
from tracesym.inputs.perfetto.slices.marks import MarkColumns, Marks, Phase
from tracesym.model.frames import text_of
from tracesym.model.slices import Owner

_COUNTER = ord("C")
_PID, _FIELD, _COOKIE = r"\|(\d{1,10})", r"\|([^|]+)", r"\|([-+]?\d+)(?:\|.*)?"
_SHAPES = {
    letter: re.compile(f"{letter}{shape}", re.DOTALL)
    for letter, shape in {
        "B": rf"{_PID}(?:\|(.*))?",
        "E": r"(?:\|.*)?",
        "I": f"{_PID}{_FIELD}.*",
        "S": _PID + _FIELD + _COOKIE,
        "F": _PID + _FIELD + _COOKIE,
        "G": _PID + _FIELD + _FIELD + _COOKIE,
        "H": rf"{_PID}{_FIELD}(?:\|[^|]*)?{_COOKIE}",
        "N": f"{_PID}{_FIELD}{_FIELD}.*",
    }.items()
}
_NOT_A_MARK, _ON_THE_THREAD = -1, -1


class _Mark(NamedTuple):
    phase: Phase
    pid: str = "0"
    name: str = ""
    async_lane: Hashable = None
    """What pairs an async slice's begin with its end. None for a slice on the writing thread."""


def read_atrace(bundles: Bundles, process_names: ProcessNames, marks: Marks) -> None:
    prints = bundles.events.inner("print", pb.FtraceEvent.Print)
    lines = prints.inner("buf")
    kept = np.flatnonzero(lines.first_bytes() != _COUNTER)
    texts, text_rows = lines.part(kept).texts()
    table = [_numbered(_parse(text), bundles.machine_id, marks) for text in texts]
    columns = np.array(table, np.int64).reshape(-1, 4)[text_rows]
    is_mark = columns[:, 0] != _NOT_A_MARK
    phases, pids, names, lanes = columns[is_mark].T
    events = prints.holders[lines.holders[kept[is_mark]]]
    on_thread = lanes == _ON_THE_THREAD
    tids = bundles.events.single("pid")[events].astype(np.int32) * on_thread
    places, rows = distinct_rows(pids, tids)
    # Some writers give the pid 0, and an end mark may give none.
    places = [(pid or process_names.pid_of(bundles.machine_id, tid), tid) for pid, tid in places]
    owners = np.array([marks.owners[Owner(bundles.machine_id, *it)] for it in places], np.int32)
    of_threads = np.array([marks.lanes[bundles.machine_id, tid] for _, tid in places], np.int32)
    lanes = np.where(on_thread, of_threads[rows], lanes)
    times = bundles.event_times[events]
    marks.add(MarkColumns(times, lanes, phases, names, owners[rows]), bundles.machine_id)


def _numbered(mark: _Mark | None, machine_id: int, marks: Marks) -> tuple[int, int, int, int]:
    if mark is None:
        return _NOT_A_MARK, 0, 0, 0
    phase, pid, name, async_lane = mark
    lane = _ON_THE_THREAD if async_lane is None else marks.lanes[machine_id, pid, async_lane]
    return phase, int(pid), marks.names[name], lane


def _parse(line: bytes) -> _Mark | None:
    text = text_of(line.rstrip(b"\n\0"))
    if not (shape := _SHAPES.get(text[:1])) or not (match := shape.fullmatch(text)):
        return None
    match text[0], *match.groups():
        case "B", pid, name:
            return _Mark(Phase.BEGIN, pid, name or "[empty slice name]")
        case "I", pid, name:
            return _Mark(Phase.INSTANT, pid, name)
        case "N", pid, _, name:
            return _Mark(Phase.INSTANT, pid, name, async_lane="")
        case "S", pid, name, cookie:
            return _Mark(Phase.BEGIN_UNLESS_OPEN, pid, name, f"S|{name}|{cookie}")
        case "F", pid, name, cookie:
            return _Mark(Phase.END, pid, async_lane=f"S|{name}|{cookie}")
        case "G", pid, track, name, cookie:
            return _Mark(Phase.BEGIN, pid, name, f"G|{track}|{cookie}")
        case "H", pid, track, cookie:
            return _Mark(Phase.END, pid, async_lane=f"G|{track}|{cookie}")
    return _Mark(Phase.END)
