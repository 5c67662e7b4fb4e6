"""Completing each perf sample's callchain, and marking those that lack their outermost callers."""

from functools import cache

import numpy as np

from tracesym.core.perf_samples import FIRST_CONTEXT
from tracesym.core.ragged import Ints, Ragged, copy_runs, groups
from tracesym.inputs.perf.frames import CUT_ADDRESS
from tracesym.inputs.perf.records import Records
from tracesym.model.notices import Notice
from tracesym.model.sample_faults import SampleFault

_BEARABLE_LONE_SHARE, _FEW_SAMPLES = 0.2, 20


def fault(code: str, cause: str, fix: str) -> SampleFault:
    return SampleFault(Notice(code, f"{{count:,}} of {{total:,}} stacks {cause}.", fix))


_TOO_DEEP = fault(
    "stacks-too-deep",
    "lack their outermost callers, because the kernel limits a callchain's length",
    "Run `sysctl kernel.perf_event_max_stack=1024`, and do not give perf a lower limit.",
)
_NO_FRAME_POINTERS = fault(
    "shallow-stacks",
    "have no caller, probably because their code keeps no frame pointer",
    "Record with `--call-graph dwarf`, or build with -fno-omit-frame-pointer.",
)
_LBR_FULL = fault(
    "stacks-too-deep-for-lbr",
    "lack their outermost callers, because the CPU remembers only so many calls",
    "Record with `--call-graph dwarf`.",
)
_NEVER_COMPLETED = fault(
    "deferred-stacks-missing",
    "have only their kernel frames, because the rest was deferred and never recorded",
    "Record with `--call-graph fp`, without `defer`.",
)


class Chains:
    """The samples' chains, whose entries are as a SampleReader stores them."""

    def __init__(self, records: Records) -> None:
        self._records = records
        offsets = np.concatenate([[0], records.samples.table()[:, -1].astype(np.int64)])
        self.all = Ragged(offsets, records.samples.chains()[: offsets[-1]])
        self.faults: list[tuple[SampleFault, Ints]] = []
        self._add_deferred()
        self._mark_longest()

    def extend(self, rows: Ints, tails: Ragged) -> None:
        """Append a list of outer frames to each of the chains at `rows`, which must be distinct."""
        if not len(rows):
            return
        old, lengths = self.all, self.all.lengths
        lengths[rows] += tails.lengths
        new = Ragged.from_lengths(lengths, np.empty(lengths.sum(), np.int32))
        copy_runs(old.entries, old.offsets[:-1], old.lengths, new.entries, new.offsets[:-1])
        places = new.offsets[rows + 1] - tails.lengths
        copy_runs(tails.entries, tails.offsets[:-1], tails.lengths, new.entries, places)
        self.all = new

    def mark_truncated(self, rows: Ints) -> None:
        """End the chains at `rows` with a frame that says that they are truncated."""
        if len(rows):
            marks = np.full(len(rows), 2 * self._records.samples.addresses.number(CUT_ADDRESS))
            self.extend(rows, Ragged.from_lengths(np.ones(len(rows), int), marks.astype(np.int32)))

    def report(self, kind: SampleFault, rows: Ints) -> None:
        if len(rows):
            self.faults.append((kind, rows))

    def _add_deferred(self) -> None:
        listed = self._records.samples.deferred
        cookie_by_row = dict(zip(listed[::2], listed[1::2], strict=True))
        cookie_by_row.pop(len(self.all), None)  # A damaged last sample has no row.
        rows = np.fromiter(cookie_by_row, int)
        tails = Ragged.from_lists(list(map(cache(self._deferred), cookie_by_row.values())))
        self.extend(rows, tails)
        self.mark_truncated(missing := rows[tails.lengths == 0])
        self.report(_NEVER_COMPLETED, missing)

    def _deferred(self, cookie: int) -> list[int]:
        chain = np.frombuffer(self._records.deferred_chains.get(cookie, b""), "<u8").tolist()
        addresses = [address for address in chain if address < FIRST_CONTEXT]
        calls = addresses[:1] + [max(address - 1, 0) for address in addresses[1:]]
        return [2 * self._records.samples.addresses.number(address) for address in calls]

    def _mark_longest(self) -> None:
        """A chain is taken to be cut if it has the greatest length that its source allows."""
        lengths, user_lengths = self.all.lengths, self.all.sums(self.all.entries % 2 == 0)
        for index, rows in groups(self._records.samples.table()[:, 0]):
            event, limit = self._records.events[index], self._records.events[index].deepest_chain
            if event.has_lbr_stacks:
                cut, kind = rows[user_lengths[rows] > self._records.features.lbr_depth], _LBR_FULL
            elif event.follows_frame_pointers and user_lengths[rows].max() <= limit + 1:
                # A sample's own address may have been added to a chain that was at the limit.
                is_cut = np.isin(lengths[rows], (limit, limit + 1)) | (user_lengths[rows] >= limit)
                cut, kind = rows[is_cut], _TOO_DEEP
            else:
                continue
            self.mark_truncated(cut)
            self.report(kind, cut)

    def report_lone_frames(self, frame_counts: Ints) -> None:
        """Warn if frame pointers led nowhere, given each sample's count of mapped user frames."""
        follows = np.array([event.follows_frame_pointers for event in self._records.events], bool)
        has_frames = follows[self._records.samples.table()[:, 0]] & (frame_counts > 0)
        lone = np.flatnonzero(has_frames & (frame_counts == 1))
        if len(lone) > max(_BEARABLE_LONE_SHARE * has_frames.sum(), _FEW_SAMPLES):
            self.report(_NO_FRAME_POINTERS, lone)
