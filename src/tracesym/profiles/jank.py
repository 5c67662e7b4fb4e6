"""Counting frames for a profile of janky frames, which is empty if the app missed none."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from tracesym.base.phrases import counted
from tracesym.base.units import amount
from tracesym.model.notices import Notice
from tracesym.model.provenance import Provenance
from tracesym.model.recordings import ProcessId
from tracesym.model.slices import NEVER, DrawnFrame
from tracesym.model.trace import Trace
from tracesym.profiles.draft import Draft, process_labels
from tracesym.profiles.periods import JANK
from tracesym.profiles.selection import Choices, are_wanted, patterns_of, window

_FRAME_SLICES = "Choreographer#doFrame", "DrawFrame"
_FROZEN_NANOSECONDS = 700_000_000
"""Android calls a frame frozen once it has taken this long."""


def selected_frames(trace: Trace, choices: Choices) -> list[DrawnFrame]:
    """Return the frames of the selected processes and time, if `during` selects only jank."""
    if patterns_of(choices.get("during")) != [JANK]:
        return []
    processes, (first, last) = trace.slices.processes, window(choices, trace)
    labels = list(map(process_labels, processes.values()))
    wanted = set(compress(processes, are_wanted(choices.get("process"), labels, "process")))
    frames = (it for it in trace.slices.frames if it.end > first and it.start < last)
    return [it for it in frames if ProcessId(it.machine_id, it.pid) in wanted]


def faults(trace: Trace, choices: Choices, frames: list[DrawnFrame]) -> Iterator[Notice]:
    """Warn of what may hide a missed frame: lost events, and a frozen frame never shown."""
    slices, (first, last) = trace.slices, window(choices, trace)
    yield from slices.losses(trace.start_time, max(first, 0), min(last, NEVER))
    processes = {(frame.machine_id, frame.pid) for frame in frames}
    rows = slices.rows_named(lambda name: name.startswith(_FRAME_SLICES))
    ends = np.minimum(slices.ends[rows], min(slices.end_time, last))
    is_frozen = ends - np.maximum(slices.starts[rows], max(first, 0)) > _FROZEN_NANOSECONDS
    for it, end in zip(slices.at(rows[is_frozen]), ends[is_frozen].tolist(), strict=True):
        # A frame that was shown has an entry that covers most of its slice.
        middle = (it.start + end) // 2
        was_shown = any(
            frame.pid == it.pid and frame.start <= middle <= frame.end for frame in frames
        )
        if (it.machine_id, it.pid) in processes and not was_shown:
            yield Notice(
                "frame-unfinished",
                f"A frame of pid {it.pid} ran for {amount(end - it.start, 'nanoseconds')} and was "
                "never shown, so it is not counted.",
                "Check whether the app hung or crashed.",
                invalidates_totals=True,
            )


def with_frame_count(
    make_draft: Callable[[], Draft], frames: list[DrawnFrame], warnings: Sequence[Notice]
) -> Draft:
    """Record how many frames were drawn. If the app missed none of them, drop every sample."""
    profile, sites = make_draft()
    count = len({(frame.machine_id, frame.pid, frame.token) for frame in frames})
    provenance = profile.provenance or Provenance()
    profile = replace(profile, notices=tuple(dict.fromkeys((*profile.notices, *warnings))))
    if not any(frame.is_missed_by_app for frame in frames):
        smooth = Notice("no-jank", f"Of {counted(count, 'frame')}, the app missed none.")
        invalidating = (notice for notice in profile.notices if notice.invalidates_totals)
        profile = replace(profile.take(np.zeros(0, int)), notices=(*invalidating, smooth))
        provenance = Provenance(source=provenance.source, has_work_ended=True)
    return Draft(replace(profile, provenance=provenance._replace(frame_count=count)), sites)
