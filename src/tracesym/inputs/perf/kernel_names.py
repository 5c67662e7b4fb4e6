"""Choosing the kallsyms that fits a perf recording, and naming kernel frames with it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tracesym.base.errors import reading
from tracesym.base.text import decoded
from tracesym.core.ragged import Ints
from tracesym.inputs.perf.changes import Map
from tracesym.inputs.perf.jit_code import JitCode
from tracesym.inputs.perf.kallsyms import Kallsyms
from tracesym.inputs.perf.records import BPF_PATH, Records
from tracesym.inputs.perf.this_machine import ThisMachine
from tracesym.model.frames import KERNEL_PATH
from tracesym.model.notices import Notice
from tracesym.model.recorded_files import RecordedFiles

_RUNNING = Path("/proc/kallsyms")
_MODULE_NAME = re.compile(r"([\w-]+)(?:\]|\.ko(?:\.\w+)?)$")
_COPY_NAME = re.compile(r"kallsyms(?!.*\.(?:[choSd]|cmd|py|sh)$)")
_PAGE_BYTES, _LARGEST_IMAGE_BYTES = 1 << 12, 1 << 28
_COPY_IT = "On the recorded machine, run `sudo cat /proc/kallsyms > kallsyms`, and pass that file."


class _Table(NamedTuple):
    symbols: Kallsyms
    shift: int
    """The table's address of the kernel minus the recording's. It may change at every boot."""
    file: Path


class KernelNames:
    def __init__(
        self, records: Records, build_id: bytes, machine: ThisMachine, files: RecordedFiles | None
    ) -> None:
        self._records, self._build_id = records, build_id
        self._machine, self._files = machine, files
        self._bpf_programs = JitCode(records.bpf_programs, is_timed=False)
        self.notices: list[Notice] = []

    def names_at(self, mapped: Map, build_id: bytes, addresses: Ints) -> list[str]:
        """Name addresses in the memory map of the kernel, or of a module with this build id."""
        if mapped.path == BPF_PATH:
            found = self._bpf_programs.lookup(addresses, np.zeros_like(addresses)).tolist()
            return [self._bpf_programs.functions[it].name if it >= 0 else "" for it in found]
        if self._records.kallsyms:
            return self._records.kallsyms.names_at(addresses)
        if self._table and mapped.is_kernel_image:
            return self._table.symbols.names_at(
                addresses + np.uint64(self._table.shift % 2**64), ""
            )
        if self._table and (module := self._module_in_place(mapped, build_id, self._table)):
            return self._table.symbols.names_at(addresses, module)
        return [""] * len(addresses)

    def _module_in_place(self, mapped: Map, build_id: bytes, table: _Table) -> str:
        """Return a module's name, if the table has that module where the recording has it."""
        if not (match := _MODULE_NAME.search(mapped.path)):
            return ""
        module = match[1].replace("-", "_")
        if table.file == _RUNNING:
            if not self._machine.runs_module(module, build_id):
                return ""
        elif table.file == self._perfs_copy:  # perf keeps the first copy that it made of a build.
            return ""
        start = table.symbols.module_start(module)
        return module if start and 0 <= start - mapped.start < _PAGE_BYTES else ""

    @cached_property
    def _perfs_copy(self) -> Path:
        return Path(os.path.expanduser("~/.debug"), KERNEL_PATH, self._build_id.hex(), "kallsyms")

    @cached_property
    def _table(self) -> _Table | None:
        images = [it for it in self._records.kernel_maps if it.is_kernel_image]
        if not (self._files and images):
            return None
        for file in self._files.given(_COPY_NAME.search):
            with reading(file):
                symbols = Kallsyms(decoded(file.read_bytes()).encode())
            is_same_build = bool(self._build_id) and file.parent.name == self._build_id.hex()
            if table := _fitted(symbols, images[0], file, is_same_build):
                self._files.findings.used.add(file)
                self.notices.clear()
                return table
            cause = "is of another kernel" if symbols else "has no addresses"
            self.notices.append(Notice("side-file-unused", f"{file} {cause}.", _COPY_IT))
        for file in self._discovered():
            with suppress(OSError):
                symbols = Kallsyms(file.read_bytes())
                if table := _fitted(symbols, images[0], file, is_same_build=bool(self._build_id)):
                    return table
        return None

    def _discovered(self) -> Iterator[Path]:
        if self._files and self._files.may_discover:
            if self._machine.runs_kernel(self._build_id):
                yield _RUNNING
            if self._build_id:
                yield self._perfs_copy


def _fitted(symbols: Kallsyms, image: Map, file: Path, is_same_build: bool) -> _Table | None:
    """Line a table up with the kernel's memory map. Return None if it may be another kernel's.

    The map's path ends in the name of a symbol, and its offset is where that symbol was.
    """
    anchor = symbols.address_of(image.path.removeprefix(KERNEL_PATH) or "_stext")
    if not anchor or not image.offset:
        return None
    shift = anchor - image.offset
    if image.end - image.start < _LARGEST_IMAGE_BYTES:
        fits = image.end + shift in map(symbols.address_of, ("_etext", "_edata"))
    else:  # Older versions of perf do not record where the kernel ends.
        fits = not shift
    return _Table(symbols, shift, file) if fits or is_same_build else None
