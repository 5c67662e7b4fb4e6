"""Counting frames for a profile of janky frames, which is empty if the app missed none."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress

import numpy as np

from tracesym.base.phrases import counted
from tracesym.model.notices import Notice
from tracesym.model.provenance import Provenance
from tracesym.model.slices import DrawnFrame
from tracesym.model.trace import Trace
from tracesym.profiles.draft import Draft, process_labels
from tracesym.profiles.periods import JANK
from tracesym.profiles.selection import Choices, are_wanted, patterns_of, window


def selected_frames(trace: Trace, choices: Choices) -> list[DrawnFrame]:
    """Return the frames of the selected processes and time, if `during` selects only jank."""
    if patterns_of(choices.get("during")) != [JANK]:
        return []
    processes, (first, last) = trace.slices.processes, window(choices, trace)
    labels = list(map(process_labels, processes.values()))
    wanted = set(compress(processes, are_wanted(choices.get("process"), labels, "process")))
    frames = (it for it in trace.slices.frames if it.end > first and it.start < last)
    return [it for it in frames if (it.machine_id, it.pid) in wanted]


def with_frame_count(make_draft: Callable[[], Draft], frames: list[DrawnFrame]) -> Draft:
    """Record how many frames were drawn. If the app missed none of them, drop every sample."""
    profile, sites = make_draft()
    count = len({(frame.machine_id, frame.pid, frame.token) for frame in frames})
    provenance = profile.provenance or Provenance()
    if not any(frame.is_missed_by_app for frame in frames):
        smooth = Notice("no-jank", f"Of {counted(count, 'frame')}, the app missed none.")
        faults = (notice for notice in profile.notices if notice.invalidates_totals)
        profile = replace(profile.take(np.zeros(0, int)), notices=(*faults, smooth))
        provenance = Provenance(source=provenance.source, has_work_ended=True)
    return Draft(replace(profile, provenance=provenance._replace(frame_count=count)), sites)
