"""Naming the frames of JIT-compiled code, from the files that belong to each process."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from tracesym.base.errors import MalformedError, cause_of
from tracesym.base.phrases import Arguments, Phrase
from tracesym.core.ragged import Ints, Ragged, distinct_rows, groups
from tracesym.inputs.perf.changes import Forked, Map, Mapped, Named
from tracesym.inputs.perf.jit_code import ABSENT, AMBIGUOUS, JitCode, JitFunction
from tracesym.inputs.perf.jit_files import in_jitdump, in_perf_map
from tracesym.inputs.perf.names import FileKind
from tracesym.inputs.perf.records import Records
from tracesym.inputs.perf.this_machine import ThisMachine
from tracesym.model.frame_table import FrameTable
from tracesym.model.frames import AddressKind, Frame, Library, Mapping, text_of
from tracesym.model.notices import Notice
from tracesym.model.recorded_files import RecordedFiles
from tracesym.model.stack_table import StackTable

_JITDUMP = re.compile(r"/(jit-\d+\.dump)$")
_JIT = Mapping(Library("[JIT]", b""), address_kind=AddressKind.VADDR)
_PASS_IT = Phrase("If the recorded process wrote it, pass it with ", Arguments(symbols=...), ".")


class JitNames:
    def __init__(self, records: Records, machine: ThisMachine, files: RecordedFiles | None) -> None:
        self._records, self._machine, self._files = records, machine, files
        self._dumps: dict[int, list[Map]] = defaultdict(list)
        """The memory maps by which each process announced its jitdump."""
        self._start_times: dict[int, int] = {}
        self._forks: dict[int, Forked] = {}
        """The fork record of each process that has not called `exec`."""
        self._found: dict[int, list[tuple[str, JitCode]]] = {}
        for change in records.changes:
            if isinstance(change, Mapped) and _JITDUMP.search(change.map.path):
                self._dumps[change.pid].append(change.map)
            if isinstance(change, Forked) and change.is_new_process and change.shares_maps:
                self._forks[change.pid] = change
            elif isinstance(change, Named) and change.is_exec:
                self._forks.pop(change.pid, None)
            if not isinstance(change, Forked) or change.is_new_process:
                self._start_times[change.pid] = self._start_times.get(change.pid) or change.time
        self.notices: list[Notice] = []

    def add_to(
        self, table: StackTable, addresses: Ints, stacks: Ints, pids: Ints, times: Ints
    ) -> None:
        """Point `stacks`, the samples' stack indexes, at new stacks whose JIT frames have names.

        `addresses` has the address in memory of each of the table's frames.
        """
        is_unnamed = ~table.frames.are_named & table.frames.by_mapping(self._may_be_jit).astype(
            bool
        )
        if not is_unnamed.any():
            return
        is_wanted = table.stacks.sums(is_unnamed[table.stacks.entries]) > 0
        wanted = np.flatnonzero(is_wanted[stacks])
        for pid, part in groups(pids[wanted]):
            if sources := list(self._own_and_inherited(pid)):
                rows = wanted[part]
                own = table.stacks.take(stacks[rows])
                at = np.flatnonzero(is_unnamed[own.entries])
                its_times = times[rows[own.offsets.searchsorted(at, "right") - 1]]
                self._name(table, own, at, addresses[own.entries[at]], its_times, sources, pid)
                firsts, inverse = np.unique(own.first_equal_rows(), return_inverse=True)
                stacks[rows] = table.add_stacks(own.take(firsts))[inverse]

    def _may_be_jit(self, mapping: Mapping | None) -> bool:
        if mapping is None:  # simpleperf does not record a process's anonymous memory.
            return self._records.is_simpleperf
        return mapping.library.is_anonymous

    def _name(
        self,
        table: StackTable,
        stacks: Ragged,
        at: Ints,
        addresses: Ints,
        times: Ints,
        sources: list[tuple[str, JitCode, int]],
        pid: int,
    ) -> None:
        for origin, code, until in sources:
            try:
                found = code.lookup(addresses, np.minimum(times, until))
            except MalformedError as error:
                self._skip(origin, f"cannot be used: {error}")
                continue
            pairs, rows = distinct_rows(found[found >= 0].astype(np.uint64), addresses[found >= 0])
            frames = (Frame(_JIT, pc, *code.functions[it].naming_at(pc)) for it, pc in pairs)
            stacks.entries[at[found >= 0]] = table.add_frames(FrameTable.of(frames))[rows]
            if count := int((found == AMBIGUOUS).sum()):
                self.notices.append(_reused(origin, count, pid))
            at, addresses, times = (it[found == ABSENT] for it in (at, addresses, times))

    def _own_and_inherited(self, pid: int) -> Iterator[tuple[str, JitCode, int]]:
        """Yield the JIT code of a process and its ancestors, each with its latest valid time."""
        seen, until = set(), 2**63 - 1
        while pid not in seen:
            seen.add(pid)
            if pid not in self._found:
                self._found[pid] = list(self._sources(pid))
            yield from ((origin, code, until) for origin, code in self._found[pid])
            if fork := self._forks.get(pid):
                pid, until = fork.parent_pid, min(fork.time, until)

    def _sources(self, pid: int) -> Iterator[tuple[str, JitCode]]:
        """Yield a process's JIT code from each file that has some, the most exact first."""
        name = f"perf-{pid}.map"
        stored = self._records.features.names.get(name)
        if stored and stored.kind == FileKind.SYMBOL_MAP:
            functions = [JitFunction(0, at, size, text_of(it)) for at, size, it in stored.symbols]
            yield name, JitCode(functions, is_timed=False)
        is_timed = all(event.is_on_monotonic_clock for event in self._records.events)
        for dump in dict.fromkeys(self._dumps[pid]):
            is_of_process = partial(self._machine.has_inode, inode=dump.inode)
            yield from self._read(
                dump.path, is_of_process, partial(in_jitdump, has_monotonic_samples=is_timed)
            )
        is_of_process = partial(
            self._machine.was_written_by,
            pid=pid,
            start_time=self._start_times.get(pid, 0),
            has_exited=pid in self._records.exited_pids,
        )
        yield from self._read(f"/tmp/{name}", is_of_process, in_perf_map)

    def _read(
        self,
        path: str,
        is_of_process: Callable[[Path], bool],
        parse: Callable[[IO[bytes]], JitCode],
    ) -> Iterator[tuple[str, JitCode]]:
        if not (files := self._files):
            return
        name = path.rpartition("/")[2]
        if len(given := files.given(name.__eq__)) > 1:
            self._skip(name, "is in several of the folders that were passed", "Pass only one.")
            return
        file = given[0] if given else Path(path)
        if not given and not (
            files.may_discover and self._machine.is_recording_host and os.path.isfile(file)
        ):
            return
        if not given and not is_of_process(file):
            self._skip(path, "is not used, because it may be another process's file", _PASS_IT)
            return
        try:
            with file.open("rb") as stream:
                yield str(file), parse(stream)
            files.findings.used.add(file)
        except (OSError, MalformedError) as error:
            self._skip(str(file), f"cannot be read: {cause_of(error)}")

    def _skip(self, file: str, cause: str, fix: str = "") -> None:
        self.notices.append(Notice("side-file-unused", f"{file} {cause}.", fix))


def _reused(origin: str, count: int, pid: int) -> Notice:
    return Notice(
        "jit-addresses-reused",
        f"{count:,} frames have no name, because {origin} has several functions at their address.",
        "Make the runtime write a jitdump, as `node --perf-prof` does, and record with `-k mono`.",
        pid,
    )
