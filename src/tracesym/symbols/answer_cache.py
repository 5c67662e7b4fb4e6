"""Keeping one symbolizer's answers about one file from run to run."""

from tracesym.base.cache import Cache
from tracesym.model.frames import Line, Lines
from tracesym.model.lookups import Symbolizer
from tracesym.model.numbering import Numbering
from tracesym.objects.formats import SymbolFile


class AnswerCache:
    """Only a symbolizer with a `version` has one, and only for a file with a build id."""

    def __init__(self, cache: Cache, symbolizer: Symbolizer, file: SymbolFile | None) -> None:
        self._cache = cache
        self._key: tuple[object, ...] | None = None
        version, kind = getattr(symbolizer, "version", None), type(symbolizer)
        if file and file.build_id and version is not None and cache.is_lasting:
            # The size and the time count too, since a copy may be damaged or partly stripped.
            status = file.path.stat()
            identity = file.build_id, int(file.richness), status.st_size, status.st_mtime_ns
            self._key = "lines", *identity, kind.__module__, kind.__qualname__, version

    def load(self) -> dict[int, Lines]:
        distinct, chains = (self._key and self._cache.load(self._key)) or ((), {})
        line_at = list(map(Line._make, distinct)).__getitem__
        return {vaddr: tuple(map(line_at, chain)) for vaddr, chain in chains.items()}

    def store(self, by_vaddr: dict[int, Lines]) -> None:
        if self._key:
            numbers: Numbering[Line] = Numbering()
            chains = {at: [numbers[line] for line in lines] for at, lines in by_vaddr.items()}
            self._cache.store(self._key, (list(map(tuple, numbers)), chains))
