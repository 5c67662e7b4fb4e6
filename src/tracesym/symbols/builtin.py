"""The symbolizer that needs no other program."""

from collections.abc import Sequence
from contextlib import ExitStack

from tracesym.formats.demangle import demangle
from tracesym.model.frames import Line, Lines
from tracesym.symbols.symbolizer import Answer, Request


class BuiltinSymbolizer:
    """Reads DWARF and ELF symbol tables, and answers as llvm-symbolizer does."""

    version = "1"
    """Raise it with any change to an answer, or caches will keep giving the old one."""

    def resolve(self, request: Request) -> Sequence[Answer]:
        if request.file is None:
            return [Answer()] * len(request.vaddrs)
        from tracesym.formats.dwarf.companions import Companions
        from tracesym.formats.dwarf.lookup import DwarfLookup
        from tracesym.formats.elf import open_elf
        from tracesym.formats.elf_symbols import lookup_symbols

        with open_elf(request.file) as elf, ExitStack() as open_files:
            symbols = lookup_symbols(elf, request.vaddrs)
            name, offered = request.library.name, request.companions
            companions = Companions(elf, request.file, name, offered, open_files)
            dwarf = DwarfLookup(elf, companions, request.vaddrs)
        answers = []
        for vaddr, symbol in zip(request.vaddrs, symbols, strict=True):
            lines = dwarf.lines.get(vaddr, ())
            if symbol:
                lines = _with_symbol(lines, symbol.name, symbol.file)
            answers.append(Answer(lines, dwarf.problems.get(vaddr, ""), dwarf.needs.get(vaddr, ())))
        return answers


def _with_symbol(lines: Lines, name: str, file: str) -> Lines:
    """The symbol table names the real function: it knows clones, and names that DWARF omits."""
    *inlined, outer = lines or (Line(""),)
    if outer.system_name == name and outer.file:
        return lines
    outer = outer._replace(function=demangle(name), system_name=name, file=outer.file or file)
    return *inlined, outer
