"""Completing each perf sample's callchain, and marking those that lack their outermost callers."""

import numpy as np

from tracesym.core.ragged import Ints, Ragged, copy_runs, groups
from tracesym.inputs.perf.frames import CUT_ADDRESS
from tracesym.inputs.perf.records import Records
from tracesym.model.notices import Notice
from tracesym.model.sample_faults import SampleFault

_LBR_DEPTHS = 8, 16, 32
_FIRST_CONTEXT = 2**64 - 4095


def fault(code: str, cause: str, fix: str) -> SampleFault:
    return SampleFault(Notice(code, f"{{count:,}} of {{total:,}} stacks {cause}.", fix))


_TOO_DEEP = fault(
    "stacks-too-deep",
    "lack their outermost callers, because the kernel limits a callchain's length",
    "Raise the limit with `sysctl kernel.perf_event_max_stack=1024`.",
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

    def mark(self, rows: Ints) -> None:
        """End the chains at `rows` with a frame that says that they are truncated."""
        if len(rows):
            marks = np.full(len(rows), 2 * self._records.samples.addresses.number(CUT_ADDRESS))
            self.extend(rows, Ragged.from_lengths(np.ones(len(rows), int), marks.astype(np.int32)))

    def report(self, kind: SampleFault, rows: Ints) -> None:
        if len(rows):
            self.faults.append((kind, rows))

    def _add_deferred(self) -> None:
        pairs = np.array(self._records.samples.deferred, np.uint64).reshape(-1, 2)
        pairs = pairs[np.unique(pairs[:, 0], return_index=True)[1]]
        pairs = pairs[pairs[:, 0] < len(self.all)]
        rows, (cookies, cookie_rows) = (
            pairs[:, 0].astype(int),
            np.unique(pairs[:, 1], return_inverse=True),
        )
        tails = Ragged.from_lists([self._deferred(cookie) for cookie in cookies.tolist()])
        self.extend(rows, tails.take(cookie_rows))
        self.mark(missing := rows[tails.lengths[cookie_rows] == 0])
        self.report(_NEVER_COMPLETED, missing)

    def _deferred(self, cookie: int) -> list[int]:
        chain = np.frombuffer(self._records.deferred_chains.get(cookie, b""), "<u8").tolist()
        addresses = [address for address in chain if address < _FIRST_CONTEXT]
        calls = addresses[:1] + [max(address - 1, 0) for address in addresses[1:]]
        return [2 * self._records.samples.addresses.number(address) for address in calls]

    def _mark_longest(self) -> None:
        """A chain is taken to be cut if it has the greatest length that its source allows."""
        for index, rows in groups(self._records.samples.table()[:, 0]):
            event, lengths = self._records.events[index], self.all.lengths[rows]
            if event.has_lbr_stacks:
                lengths = self.all.sums(self.all.entries % 2 == 0)[rows] - 1
            limits = _LBR_DEPTHS if event.has_lbr_stacks else (event.deepest_chain,)
            if not event.has_raw_stacks and lengths.max() in limits:
                self.mark(cut := rows[lengths == lengths.max()])
                self.report(_LBR_FULL if event.has_lbr_stacks else _TOO_DEEP, cut)
