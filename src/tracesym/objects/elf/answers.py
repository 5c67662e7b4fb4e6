"""Looking up addresses in an ELF file's DWARF, with its symbol table filling the gaps."""

from contextlib import ExitStack
from pathlib import Path

from tracesym.core.dwarf.units import Units
from tracesym.model.lookups import Answers, Request
from tracesym.objects.dwarf import DwarfLookup
from tracesym.objects.elf.companions import Companions
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.symbols import lookup_symbols
from tracesym.objects.symbol_names import with_symbols


def answers(request: Request, path: Path) -> Answers:
    with open_elf(path) as elf, ExitStack() as open_files:
        companions = Companions(elf, path, request.library.name, request.companions, open_files)
        units = Units(lambda name: elf.section(f".debug_{name}"), companions.alternate)
        lookup = DwarfLookup(units, request.vaddrs, elf.lowest_code_vaddr, companions.split_unit)
        symbols = lookup_symbols(elf, request.vaddrs)  # The DWARF is decompressed meanwhile.
        return with_symbols(lookup.answers(), symbols)
