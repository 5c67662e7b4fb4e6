"""What an ELF file says of addresses: its DWARF, completed by its symbol table."""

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
        symbols = lookup_symbols(elf, request.vaddrs)  # Meanwhile, the DWARF is being inflated.
        return with_symbols(lookup.answers(), symbols)
