"""The symbolizer that needs no other program."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TypeAlias

from tracesym.model.frames import Library, Line, Lines
from tracesym.model.lookups import Answer, Request
from tracesym.objects.demangle import demangle

Findings: TypeAlias = tuple[dict[int, Lines], dict[int, tuple[str, tuple[Library, ...]]]]
"""By address: its lines, and its problem with the files that would cure it."""


class BuiltinSymbolizer:
    """Reads DWARF and ELF symbol tables, and answers as llvm-symbolizer does."""

    version = "1"
    """Raise it with any change to an answer, or caches will keep giving the old one."""

    def resolve(self, request: Request) -> Sequence[Answer]:
        return answers_from(request, [look_up_dwarf(request, 0, 1)] if request.file else [])


def look_up_dwarf(request: Request, share: int, out_of: int) -> Findings:
    from tracesym.objects.elf.companions import Companions
    from tracesym.objects.elf.dwarf import DwarfLookup, Share
    from tracesym.objects.elf.file import open_elf

    assert request.file
    with open_elf(request.file) as elf, ExitStack() as open_files:
        companions = Companions(
            elf, request.file, request.library.name, request.companions, open_files
        )
        found = DwarfLookup(elf, companions, request.vaddrs, Share(share, out_of))
    return found.lines, {
        at: (problem, found.needs.get(at, ())) for at, problem in found.problems.items()
    }


def answers_from(request: Request, shares: Iterable[Findings]) -> list[Answer]:
    """Complete what DWARF said with the symbol table."""
    if request.file is None:
        return [Answer()] * len(request.vaddrs)
    from tracesym.objects.elf.file import open_elf
    from tracesym.objects.elf.symbols import lookup_symbols

    with open_elf(request.file) as elf:
        symbols = lookup_symbols(elf, request.vaddrs)
    by_vaddr, problems = {}, {}
    for its_lines, its_problems in shares:
        by_vaddr.update(its_lines)
        problems.update(its_problems)
    answers = []
    for vaddr, symbol in zip(request.vaddrs, symbols, strict=True):
        lines = by_vaddr.get(vaddr, ())
        if symbol:
            lines = _with_symbol(lines, symbol.name, symbol.file)
        answers.append(Answer(lines, *problems[vaddr]) if vaddr in problems else Answer(lines))
    return answers


def _with_symbol(lines: Lines, name: str, file: str) -> Lines:
    """The symbol table names the real function: it knows clones, and names that DWARF omits."""
    *inlined, outer = lines or (Line(""),)
    if outer.system_name == name and outer.file:
        return lines
    outer = outer._replace(function=demangle(name), system_name=name, file=outer.file or file)
    return *inlined, outer
