"""What an ELF file says of addresses: its DWARF, completed by its symbol table."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from tracesym.base.pool import start, worker_pool
from tracesym.model.frames import Line
from tracesym.model.lookups import Answer, Request
from tracesym.objects.demangle import demangle
from tracesym.objects.elf.companions import Companions
from tracesym.objects.elf.dwarf import DwarfLookup, Share
from tracesym.objects.elf.file import open_elf
from tracesym.objects.elf.symbols import Symbol, lookup_symbols

# A process takes a fifth of a second to start, so each must have at least this much to do.
_FILE_BYTES_PER_PROCESS = 4 << 20
_ADDRESSES_PER_PROCESS = 500


def answers(request: Request, path: Path) -> list[Answer]:
    """A large file's units are shared out among this process and others."""
    with open_elf(path) as elf:
        symbols = lookup_symbols(elf, request.vaddrs)
    by_size = path.stat().st_size // _FILE_BYTES_PER_PROCESS
    count = max(1, min(request.jobs, by_size, len(request.vaddrs) // _ADDRESSES_PER_PROCESS))
    shares = [partial(_from_dwarf, request, path, Share(turn, count)) for turn in range(count)]
    with worker_pool(count - 1) as pool:
        others = [start(pool, share) for share in shares[1:]]
        found = shares[0]()
        for other in others:
            found |= other()
    nothing = Answer()
    return [
        _with_symbol(found.get(vaddr, nothing), symbol)
        for vaddr, symbol in zip(request.vaddrs, symbols, strict=True)
    ]


def _from_dwarf(request: Request, path: Path, share: Share) -> dict[int, Answer]:
    with open_elf(path) as elf, ExitStack() as open_files:
        companions = Companions(elf, path, request.library.name, request.companions, open_files)
        return DwarfLookup(elf, companions, request.vaddrs, share).answers


def _with_symbol(answer: Answer, symbol: Symbol | None) -> Answer:
    """The symbol table names the real function: it knows clones, and names that DWARF omits."""
    *inlined, outer = answer.lines or (Line(""),)
    if symbol is None or (outer.system_name == symbol.name and outer.file):
        return answer
    name, file = symbol.name, outer.file or symbol.file
    outer = outer._replace(function=demangle(name), system_name=name, file=file)
    return answer._replace(lines=(*inlined, outer))
