"""Unwinding the raw stacks of `perf record --call-graph dwarf` and `simpleperf --no-unwind`."""

from array import array
from collections import Counter
from functools import cache, cached_property

import numpy as np

from tracesym.base.phrases import Arguments, Phrase, listed
from tracesym.core.ragged import Ints, Ragged
from tracesym.core.unwind import ARM64, ARM64_LINK_REGISTER, X86_64, Cpu, Ending, Unwinder
from tracesym.core.unwind_rules import NoRules, Rules
from tracesym.inputs.perf.chains import Chains, fault
from tracesym.inputs.perf.changes import Mapped
from tracesym.inputs.perf.frames import Frames
from tracesym.inputs.perf.memory import Memory
from tracesym.inputs.perf.records import Records
from tracesym.model.notices import Progress
from tracesym.model.recorded_files import RecordedFiles
from tracesym.model.sample_faults import SampleFault

_CPUS = {"x86_64": X86_64, "aarch64": ARM64, "arm64": ARM64}
_CPUS_BY_MASK = {0xFF0FFF: X86_64, 0x1FFFFFFFF: ARM64}
_LARGEST_COPY_BYTES = 65528
_SAMPLES_PER_REPORT = 1024
_NOT_UNWOUND = len(Ending)
_USE_FRAME_POINTERS = "build with -fno-omit-frame-pointer and record with `--call-graph fp`."
_FAULTS: dict[int, SampleFault] = {
    Ending.COPY_ENDED: fault(
        "stack-copy-short",
        "lack their outermost callers, because too little of the stack was copied",
        f"Record with `--call-graph dwarf,65528`, or {_USE_FRAME_POINTERS}",
    ),
    Ending.LOST: fault(
        "unwind-errors",
        "could not be unwound to their root",
        "Code that switches stacks causes some. If there are many, build with "
        "-fasynchronous-unwind-tables, give Java -XX:+PreserveFramePointer, or pass a recording "
        "of `python -X perf_jit` through `perf inject --jit`.",
    ),
    Ending.SWITCHED: fault(
        "stack-switched",
        "end where Go's runtime switches to another stack, which perf did not copy",
        "Record with `--call-graph fp`, since Go keeps frame pointers.",
    ),
    Ending.DAMAGED: fault(
        "unwind-tables-damaged",
        "end early, at a function whose unwind table is damaged",
        "Get a fresh copy of the binary in which these stacks end.",
    ),
    _NOT_UNWOUND: fault(
        "not-unwound",
        "have no callers, because only x86-64 and arm64 stacks can be unwound",
        f"Record with `simpleperf record -g`, without --no-unwind, or {_USE_FRAME_POINTERS}",
    ),
}
_AT_THE_LARGEST_COPY = {
    Ending.COPY_ENDED.value: fault(
        "stack-copy-short",
        "lack their outermost callers, because they are deeper than perf can copy",
        f"To get them, {_USE_FRAME_POINTERS}",
    )
}
_LOADED_WITHOUT_FILES = fault(
    "not-unwound",
    "have no callers, because this way of reading looks for no unwind tables",
    "Use `tracesym to-pprof`, or in a script, `tracesym.read`.",
)


class Unwinding:
    def __init__(
        self, records: Records, memory: Memory, frames: Frames, files: RecordedFiles | None
    ) -> None:
        self._records, self._memory, self._frames, self._files = records, memory, frames, files
        rows = np.array(records.raw_stacks.rows, np.int64)
        self._rows = rows[rows < len(table := records.samples.table())]
        """The row of each raw stack's sample."""
        self._events, pids, _, self._times = table[self._rows, :4].T
        self._pids = pids.astype(np.int32)
        self._masks = [event.register_mask for event in records.events]
        architecture = records.features.architecture
        by_mask = next(filter(None, map(_CPUS_BY_MASK.get, self._masks)), None)
        self._cpu = _CPUS.get(architecture) if architecture else by_mask

    def complete(self, chains: Chains, progress: Progress) -> None:
        has_stack = np.array([event.has_raw_stacks for event in self._records.events], bool)
        indexes = np.flatnonzero(has_stack[self._events])
        if self._files and self._cpu:
            self._unwind(chains, indexes, self._cpu, progress)
            if self._cpu is ARM64:
                self._add_callers_of_leaves(chains, np.flatnonzero(~has_stack[self._events]))
        elif self._files:
            chains.mark_truncated(self._rows[indexes])
            chains.report(_FAULTS[_NOT_UNWOUND], self._rows[indexes])
        else:
            chains.report(_LOADED_WITHOUT_FILES, self._rows[indexes])

    def _unwind(self, chains: Chains, indexes: Ints, cpu: Cpu, progress: Progress) -> None:
        samples, raw_stacks = self._records.samples, self._records.raw_stacks
        unwinder = Unwinder(cpu, samples.addresses, self._address_mask, self._rules_at)
        has_leaf = (chains.all.entries[chains.all.offsets[self._rows + 1] - 1] % 2 == 0).tolist()
        events, results = self._events.tolist(), array("q")
        for space, part in self._memory.states(self._pids[indexes], self._times[indexes]):
            unwinder.enter(space.bounds, space.maps)
            for index in indexes[part].tolist():
                ending, missing_map = _NOT_UNWOUND, 0
                if raw := raw_stacks[index]:
                    ending = unwinder.unwind(raw, self._masks[events[index]], has_leaf[index])
                    missing_map = unwinder.missing_map
                results.extend((index, ending, missing_map, len(unwinder.frames)))
                if index % _SAMPLES_PER_REPORT == 0:
                    progress("Unwinding", len(results) // 4, len(indexes))
        order, endings, missing_maps, ends = np.array(results, np.int64).reshape(-1, 4).T
        rows = self._rows[order]
        chains.extend(rows, Ragged(np.append(0, ends), np.array(unwinder.frames, np.int32)))
        chains.mark_truncated(rows[endings != Ending.WHOLE])
        is_largest = any(event.stack_bytes >= _LARGEST_COPY_BYTES for event in self._records.events)
        for ending, kind in (_FAULTS | (_AT_THE_LARGEST_COPY if is_largest else {})).items():
            chains.report(kind, rows[(endings == ending) & (missing_maps == 0)])
        chains.report(self._files_missing(missing_maps), rows[missing_maps > 0])

    def _add_callers_of_leaves(self, chains: Chains, indexes: Ints) -> None:
        """An arm64 leaf saves no frame record, so a chain of frame pointers skips its caller.

        perf records the link register for this. The leaf's rules say whether it is still valid.
        """
        addresses, old = self._records.samples.addresses, chains.all
        sampled, is_leaf = addresses.ids(), cache(self._is_leaf)
        has_link = (
            np.array(self._masks, np.uint64)[self._events[indexes]] == 1 << ARM64_LINK_REGISTER
        )
        indexes, places, callers = indexes[has_link], [], []
        for space, part in self._memory.states(self._pids[indexes], self._times[indexes]):
            for index in indexes[part].tolist():
                row = int(self._rows[index])
                in_user = [entry for entry in old[row] if entry % 2 == 0]
                link = (
                    int.from_bytes(self._records.raw_stacks[index], "little") & self._address_mask
                )
                if not (in_user and link):
                    continue
                pc, caller = sampled[[in_user[0] // 2]], 2 * addresses.number(link - 1)
                if is_leaf(int(space.maps_at(pc)[0]), int(pc[0])) and caller not in in_user[1:2]:
                    places.append(int(old.offsets[row + 1]) - len(in_user) + 1)
                    callers.append(caller)
        offsets = old.offsets + np.sort(places).searchsorted(old.offsets, "right")
        chains.all = Ragged(offsets, np.insert(old.entries, np.array(places, int), callers))

    def _is_leaf(self, map_number: int, address: int) -> bool:
        if not isinstance(rules := self._rules_at(map_number, address), Rules):
            return False
        return all(saved.register != ARM64_LINK_REGISTER for saved in rules.saved)

    @cached_property
    def _address_mask(self) -> int:
        """The bits of an address, without those that arm64 uses for a signature."""
        ends = (it.map.end for it in self._records.changes if isinstance(it, Mapped))
        bit_count = (max(ends, default=0) - 1).bit_length() if self._cpu is ARM64 else 64
        return (1 << bit_count) - 1

    def _rules_at(self, map_number: int, address: int) -> Rules | NoRules:
        mapping, shift, _ = self._frames.code_in(map_number)
        if not (mapping and self._files):
            return NoRules.NO_TABLE
        return self._files.rules_at(mapping, (address + shift) % 2**64)

    def _files_missing(self, map_numbers: Ints) -> SampleFault:
        counts: Counter[str] = Counter()
        for number, count in Counter(map_numbers.tolist()).items():
            if mapping := self._frames.code_in(number).mapping:
                counts[mapping.library.path] += count
        paths = (
            listed(path for path, _ in counts.most_common()).replace("{", "{{").replace("}", "}}")
        )
        return fault(
            "unwind-tables-missing",
            f"may lack callers, because these files were not found: {paths}",
            Phrase(
                "Pass the files that ran with ",
                Arguments(symbols=...),
                ", or the recorded machine's ~/.debug folder. A separate debug file is not enough.",
            ),
        )
