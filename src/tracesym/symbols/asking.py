"""Getting one file's answers: from the cache if it has them, else from a symbolizer."""

from collections.abc import Sequence

from tracesym.cache import Cache
from tracesym.errors import TracesymError
from tracesym.formats.breakpad import BreakpadFile
from tracesym.formats.mapped import mapped
from tracesym.locate.inspection import SymbolFile
from tracesym.locate.search import Search
from tracesym.model.frames import Library, Line, Lines
from tracesym.model.symbol_files import Richness
from tracesym.symbols.builtin import BuiltinSymbolizer
from tracesym.symbols.symbolizer import Answer, Request, Symbolizer


class _BreakpadSymbolizer:
    version = BuiltinSymbolizer.version

    def resolve(self, request: Request) -> Sequence[Answer]:
        assert request.file
        with mapped(request.file) as (_, content):
            return [Answer(lines) for lines in BreakpadFile(content).lookup(request.vaddrs)]


class Asker:
    def __init__(self, symbolizer: Symbolizer, search: Search, cache: Cache) -> None:
        self._symbolizer = symbolizer
        self._search = search
        self._cache = cache

    def ask(
        self, library: Library, file: SymbolFile | None, vaddrs: set[int]
    ) -> tuple[dict[int, Lines], str]:
        """Each address's named lines, and the first problem."""
        is_breakpad = file and file.richness == Richness.BREAKPAD
        symbolizer = _BreakpadSymbolizer() if is_breakpad else self._symbolizer
        key = _key(symbolizer, file) if file and self._cache.is_lasting else None
        stored = (key and self._cache.load(key)) or {}
        lines = {vaddr: tuple(map(Line._make, stored[vaddr])) for vaddr in vaddrs & stored.keys()}
        request = Request(library, file and file.path, sorted(vaddrs - stored.keys()))
        answers = _checked(symbolizer, request)
        if needs := [need for answer in answers.values() for need in answer.needs]:
            lacking = [vaddr for vaddr, answer in answers.items() if answer.needs]
            if companions := self._search.companions(needs):
                again = request._replace(vaddrs=lacking, companions=companions)
                answers |= _checked(symbolizer, again)
        for vaddr, answer in answers.items():
            lines[vaddr] = tuple([line for line in answer.lines if line.function])
        problem = next((answer.problem for answer in answers.values() if answer.problem), "")
        if key and answers and not problem:
            fresh = {vaddr: tuple(map(tuple, lines[vaddr])) for vaddr in answers}
            self._cache.store(key, stored | fresh)
        return lines, problem


def _key(symbolizer: Symbolizer, file: SymbolFile) -> tuple[object, ...] | None:
    """The file's size and time are in it too, since a copy may be damaged or partly stripped."""
    if (version := getattr(symbolizer, "version", None)) is None:
        return None
    status, kind = file.path.stat(), type(symbolizer)
    identity = file.build_id, int(file.richness), status.st_size, status.st_mtime_ns
    return (
        ("lines", *identity, kind.__module__, kind.__qualname__, version) if file.build_id else None
    )


def _checked(symbolizer: Symbolizer, request: Request) -> dict[int, Answer]:
    answers = symbolizer.resolve(request) if request.vaddrs else ()
    if len(answers) != len(request.vaddrs):
        raise TracesymError(
            f"{type(symbolizer).__name__} gave {len(answers)} answers "
            f"for {len(request.vaddrs)} addresses of {request.library.path}"
        )
    return dict(zip(request.vaddrs, answers, strict=True))
