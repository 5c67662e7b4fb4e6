"""The built-in symbolizer, and a cache for the results of any symbolizer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tracesym.base.cache import Cache, code_version
from tracesym.model.line_columns import FUNCTION, LineColumns
from tracesym.model.lookups import Answer, Answers, Request, Symbolizer
from tracesym.objects.formats import SymbolFile, catch_internal_errors, format_at


class BuiltinSymbolizer:
    """The default symbolizer. It reads every supported format, and answers as llvm-symbolizer does.

    version: a hash of tracesym and its demangler, so that an upgrade invalidates cached answers.
    """

    version = code_version()

    def resolve(self, request: Request) -> Sequence[Answer]:
        """Return an answer for each address, in order."""
        if request.file is None:
            return Answers(LineColumns.blank(len(request.vaddrs)))
        with catch_internal_errors():
            return format_at(request.file).lookup(request, request.file)


class Answered(NamedTuple):
    """The addresses already resolved in one symbol file, in ascending order, with source lines."""

    vaddrs: NDArray[np.uint64]
    lines: LineColumns
    checksums: dict[str, bytes]

    def with_more(self, vaddrs: NDArray[np.uint64], answers: Answers) -> "Answered":
        """Return a copy with these symbolizer results added, except lines with no function name."""
        named = answers.lines.only(answers.lines.cells[:, FUNCTION] != 0)
        order = np.argsort(every := np.concatenate((self.vaddrs, vaddrs)))
        lines = LineColumns.joined([self.lines, named]).take(order)
        return Answered(every[order], lines, self.checksums | answers.checksums)


class AnswerCache:
    """Cached symbolizer results for a file. Caching needs a build id and a symbolizer `version`."""

    def __init__(self, cache: Cache, symbolizer: Symbolizer, file: SymbolFile | None) -> None:
        self._cache = cache
        self._key: tuple[object, ...] | None = None
        version, kind = getattr(symbolizer, "version", None), type(symbolizer)
        if file and file.build_id and version is not None and cache.is_lasting:
            # The key includes the file's signature, since a copy may be damaged, and some builds
            # use a fixed build id and timestamp.
            resolver = kind.__module__, kind.__qualname__, version
            self._key = "lines", file.build_id, *cache.key_of(file.path), *resolver

    def load(self) -> Answered:
        if not (record := self._key and self._cache.load(self._key)):
            return Answered(np.zeros(0, np.uint64), LineColumns.blank(0), {})
        return Answered(*record)

    def store(self, answered: Answered) -> None:
        if self._key:
            self._cache.store(self._key, tuple(answered))
