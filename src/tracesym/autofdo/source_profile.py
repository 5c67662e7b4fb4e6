"""Converts execution counts by address into LLVM's sample profile, which counts by source line."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from tracesym.autofdo.counts import Counts
from tracesym.base.errors import InputError
from tracesym.model.frames import Library, Line, Lines
from tracesym.model.lookups import Request
from tracesym.objects.elf.file import Elf, open_elf
from tracesym.objects.elf.symbols import lookup_symbols
from tracesym.objects.symbol_names import Symbol
from tracesym.symbols.symbolizers import BuiltinSymbolizer

_Key: TypeAlias = tuple[int, int]
"""A position in an LLVM sample profile: (lines from the function's start, base discriminator)."""

_SMALLEST_TOTAL = 11
_LONGEST_RANGE = 1 << 20
_VARIANT_SUFFIX = re.compile(
    r"(\.(cfi|cold|llvm|__part|part|specialized|isra|constprop)(\.\d+)?)+$"
)
_FLAGS = "build it with -g, or with -gline-tables-only -fdebug-info-for-profiling"


@dataclass
class _Instance:
    """The AutoFDO sample counts of a function, or of one inlined copy of a function."""

    total: int = 0
    head: int = 0
    lines: dict[_Key, int] = field(default_factory=dict)
    targets: dict[_Key, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    inlined: dict[tuple[_Key, str], "_Instance"] = field(
        default_factory=lambda: defaultdict(_Instance)
    )


class SourceProfile:
    """An LLVM sample profile. The algorithm follows AutoFDO's create_llvm_prof."""

    def __init__(self, counts: Counts, binary: Path) -> None:
        self._functions: dict[str, _Instance] = defaultdict(_Instance)
        with open_elf(binary) as elf:
            if not elf.has(".debug_info"):
                raise InputError(f"{binary}: has no debug information; {_FLAGS}")
            _refuse_other_encodings(elf, binary)
            compilers = elf.section(".comment").read(0, 1 << 16)
            by_llvm = re.search(b"clang|rustc", compilers)
            self._has_plain_discriminators = b"GCC" in compilers and not by_llvm
            counts = _as_vaddrs(counts, elf.layout.vaddr_at)
            self._layout = elf.layout
            ends = sorted({end for section in counts.sections for key in section for end in key})
            self._symbols = dict(zip(ends, lookup_symbols(elf, ends), strict=True))
        per_address, branches = self._of_hot_functions(counts)
        if not per_address:
            raise InputError(f"{binary}: no function in it has more than 10 samples")
        self._lines = _resolve(binary, sorted({*per_address, *(source for source, _ in branches)}))
        if not any(lines and lines[-1].start_line for lines in self._lines.values()):
            raise InputError(f"{binary}: does not say where its functions start; {_FLAGS}")
        for vaddr, count in per_address.items():
            self._add_count(vaddr, count)
        for (source, target), count in branches.items():
            self._add_branch(source, target, count)

    def text(self) -> Iterator[str]:
        for name, function in sorted(self._functions.items(), key=lambda f: (-f[1].total, f[0])):
            if function.total:
                yield f"{name}:{function.total}:{function.head}"
                yield from _body(function, " ")

    def _of_hot_functions(self, counts: Counts) -> tuple[Counter[int], Counter[tuple[int, ...]]]:
        """Return execution counts by address and by branch, omitting rarely sampled functions.

        If the input has counts for address ranges, they replace its counts for single addresses.
        """
        runs = counts.ranges or Counter({(at, at): n for (at,), n in counts.addresses.items()})
        runs = Counter({run: n for run, n in runs.items() if self._is_straight_code(*run)})
        totals: Counter[str] = Counter()
        for (first, last), count in runs.items():
            totals[_base_name(self._symbols[first])] += count * (last - first + 1)
        hot = {name for name, total in totals.items() if name and total >= _SMALLEST_TOTAL}
        per_address: Counter[int] = Counter()
        for (first, last), count in runs.items():
            if _base_name(self._symbols[first]) in hot:
                per_address.update(dict.fromkeys(range(first, last + 1), count))
        is_hot = {at: _base_name(symbol) in hot for at, symbol in self._symbols.items()}
        branches = {k: n for k, n in counts.branches.items() if is_hot[k[0]] or is_hot[k[1]]}
        return per_address, Counter(branches)

    def _is_straight_code(self, first: int, last: int) -> bool:
        return 0 <= last - first < _LONGEST_RANGE and self._layout.holds_all([first, last])

    def _add_count(self, vaddr: int, count: int) -> None:
        if lines := self._lines[vaddr]:
            count *= self._discriminator(lines[0])[1]
            if place := self._descend(lines, count):
                instance, key = place
                instance.lines[key] = max(instance.lines.get(key, 0), count)

    def _add_branch(self, source: int, target: int, count: int) -> None:
        callee = self._symbols[target]
        if callee and callee.vaddr == target and ".cold" not in callee.name:
            self._functions[_base_name(callee)].head += count
            if (lines := self._lines[source]) and (place := self._descend(lines, 0)):
                instance, key = place
                instance.lines.setdefault(key, 0)
                instance.targets[key][_base_name(callee)] += count

    def _descend(self, lines: Lines, count: int) -> tuple[_Instance, _Key] | None:
        """Add `count` to the totals of an address's function and of the calls inlined there.

        Return the innermost function's counts, and the address's source position in that function.
        """
        instance = self._functions[_VARIANT_SUFFIX.sub("", lines[-1].system_name)]
        for depth in reversed(range(len(lines))):
            instance.total += count
            if not (line := lines[depth]).line or not line.start_line:
                return None
            key = (line.line - line.start_line) & 0xFFFF, self._discriminator(line)[0]
            if depth:
                instance = instance.inlined[key, lines[depth - 1].system_name]
        return instance, key

    def _discriminator(self, line: Line) -> tuple[int, int]:
        """Decode LLVM's DWARF discriminator into (base discriminator, duplication factor)."""
        packed = line.discriminator
        if self._has_plain_discriminators:
            return packed, 1
        rest = packed >> (1 if packed & 1 else 14 if packed & 0x40 else 7)
        return _first_part(packed), _first_part(rest) or 1


def _refuse_other_encodings(elf: Elf, binary: Path) -> None:
    """Reject a binary whose compiler flags redefine DWARF discriminators, which spoils counts."""
    tables = map(elf.section, (".strtab", ".dynstr"))
    names = b"".join(table.read(0, table.size) for table in tables)
    if elf.has(".pseudo_probe") or elf.has(".pseudo_probe_desc"):
        flag = "-fpseudo-probe-for-profiling"
    elif b"__llvm_fs_discriminator__\0" in names:
        flag = "-mllvm -enable-fs-discriminator"
    else:
        return
    raise InputError(f"{binary}: was built with {flag}; rebuild without it, or use llvm-profgen")


def _first_part(packed: int) -> int:
    if packed & 1:
        return 0
    return packed >> 1 & 0x1F | (packed >> 2 & 0xFE0 if packed & 0x40 else 0)


def _as_vaddrs(counts: Counts, vaddr_at: Callable[[int], int]) -> Counts:
    moved = Counts()
    for section, original in zip(moved.sections, counts.sections, strict=True):
        for offsets, count in original.items():
            section[tuple(map(vaddr_at, offsets))] += count
    return moved


def _resolve(binary: Path, vaddrs: list[int]) -> dict[int, Lines]:
    answers = BuiltinSymbolizer().resolve(Request(Library(binary.name, b""), binary, vaddrs))
    if problem := next((answer.problem for answer in answers if answer.problem), ""):
        raise InputError(f"{binary}: {problem}")
    return {
        vaddr: tuple(answer.lines) if all(line.system_name for line in answer.lines) else ()
        for vaddr, answer in zip(vaddrs, answers, strict=True)
    }


def _base_name(symbol: Symbol | None) -> str:
    return _VARIANT_SUFFIX.sub("", symbol.name) if symbol else ""


def _body(instance: _Instance, indent: str) -> Iterator[str]:
    def place(key: _Key) -> str:
        return f"{indent}{key[0]}.{key[1]}" if key[1] else f"{indent}{key[0]}"

    for key, count in sorted(instance.lines.items()):
        targets = sorted(instance.targets[key].items(), key=lambda target: (-target[1], target[0]))
        yield f"{place(key)}: {count}" + "".join(f" {name}:{calls}" for name, calls in targets)
    for key, name in sorted(instance.inlined):
        yield f"{place(key)}: {name}:{instance.inlined[key, name].total}"
        yield from _body(instance.inlined[key, name], indent + " ")
