"""Getting one file's answers: from the cache if it has them, else from a symbolizer."""

from typing import Any, TypeAlias

from tracesym.base.cache import Cache
from tracesym.base.errors import TracesymError
from tracesym.model.frames import Library, Line, Lines
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.model.numbering import Numbering
from tracesym.model.symbol_files import Richness
from tracesym.objects.elf.lookup import BuiltinSymbolizer
from tracesym.objects.formats import SymbolFile
from tracesym.sources.search import Search
from tracesym.symbols.breakpad import BreakpadSymbolizer
from tracesym.symbols.parallel import Crew


class Asker:
    def __init__(self, symbolizer: Symbolizer, search: Search, cache: Cache, crew: Crew) -> None:
        self._crew = crew
        self._symbolizer = symbolizer
        self._search = search
        self._cache = cache

    def ask(
        self, library: Library, file: SymbolFile | None, vaddrs: set[int]
    ) -> tuple[dict[int, Lines], str]:
        """Each address's named lines, and the first problem."""
        is_breakpad = file and file.richness == Richness.BREAKPAD
        symbolizer = BreakpadSymbolizer() if is_breakpad else self._symbolizer
        key = _key(symbolizer, file) if file and self._cache.is_lasting else None
        lines = _unpacked(stored) if (stored := key and self._cache.load(key)) else {}
        request = Request(library, file and file.path, sorted(vaddrs - lines.keys()))
        answers = _checked(symbolizer, request, self._crew)
        if needs := [need for answer in answers.values() for need in answer.needs]:
            lacking = [vaddr for vaddr, answer in answers.items() if answer.needs]
            if companions := self._search.companions(needs):
                again = request._replace(vaddrs=lacking, companions=companions)
                answers |= _checked(symbolizer, again, self._crew)
        for vaddr, answer in answers.items():
            lines[vaddr] = tuple([line for line in answer.lines if line.function])
        problem = next((answer.problem for answer in answers.values() if answer.problem), "")
        if key and answers and not problem:
            self._cache.store(key, _packed(lines))
        return lines, problem


_Packed: TypeAlias = tuple[list[tuple[Any, ...]], dict[int, list[int]]]


def _packed(by_vaddr: dict[int, Lines]) -> _Packed:
    """Plain values, with each distinct line once."""
    numbers: Numbering[Line] = Numbering()
    chains = {vaddr: [numbers[line] for line in lines] for vaddr, lines in by_vaddr.items()}
    return list(map(tuple, numbers)), chains


def _unpacked(packed: _Packed) -> dict[int, Lines]:
    line_at = list(map(Line._make, packed[0])).__getitem__
    return {vaddr: tuple(map(line_at, chain)) for vaddr, chain in packed[1].items()}


def _key(symbolizer: Symbolizer, file: SymbolFile) -> tuple[object, ...] | None:
    """The file's size and time are in it too, since a copy may be damaged or partly stripped."""
    if (version := getattr(symbolizer, "version", None)) is None:
        return None
    status, kind = file.path.stat(), type(symbolizer)
    identity = file.build_id, int(file.richness), status.st_size, status.st_mtime_ns
    return (
        ("lines", 1, *identity, kind.__module__, kind.__qualname__, version)
        if file.build_id
        else None
    )


def _checked(symbolizer: Symbolizer, request: Request, crew: Crew) -> dict[int, Answer]:
    if not request.vaddrs:
        return {}
    answers = (crew if type(symbolizer) is BuiltinSymbolizer else symbolizer).resolve(request)
    if len(answers) != len(request.vaddrs):
        raise TracesymError(
            f"{type(symbolizer).__name__} gave {len(answers)} answers "
            f"for {len(request.vaddrs)} addresses of {request.library.path}"
        )
    return dict(zip(request.vaddrs, answers, strict=True))
