"""The built-in symbolizer, finding any symbolizer by its name, and caching its answers."""

from array import array
from collections.abc import Sequence
from itertools import islice, repeat

import numpy as np

from tracesym.base.cache import Cache, code_version, signature_of
from tracesym.base.errors import UsageError
from tracesym.model.frames import Lines, lines_of
from tracesym.model.line_columns import LineColumns
from tracesym.model.lookups import Answer, Request, Symbolizer
from tracesym.objects.formats import SymbolFile, format_at, owning_up

ENTRY_POINT_GROUP = "tracesym.symbolizers"


class BuiltinSymbolizer:
    """Reads every symbol format that tracesym knows, and answers as llvm-symbolizer does.

    version: changes with tracesym and its demangler, so that an upgrade rebuilds the cache.
    """

    version = code_version()

    def resolve(self, request: Request) -> Sequence[Answer]:
        """One answer for each address, in order."""
        if request.file is None:
            return [Answer()] * len(request.vaddrs)
        with owning_up():
            return format_at(request.file).lookup(request, request.file)


def symbolizer_named(name: str) -> Symbolizer:
    if name == "builtin":
        return BuiltinSymbolizer()
    if name == "llvm":
        from tracesym.symbols.llvm import LlvmSymbolizer

        return LlvmSymbolizer()
    from importlib.metadata import entry_points

    registered = entry_points(group=ENTRY_POINT_GROUP)
    if name not in registered.names:
        names = ", ".join(["builtin", "llvm", *sorted(registered.names)])
        raise UsageError(f"no symbolizer is named {name}; there are: {names}")
    try:
        symbolizer: Symbolizer = registered[name].load()()
    except ImportError as error:
        raise UsageError(f"the symbolizer {name} cannot be loaded: {error}") from error
    return symbolizer


class AnswerCache:
    """Only a symbolizer with a `version` has one, and only for a file with a build id."""

    def __init__(self, cache: Cache, symbolizer: Symbolizer, file: SymbolFile | None) -> None:
        self._cache = cache
        self._key: tuple[object, ...] | None = None
        version, kind = getattr(symbolizer, "version", None), type(symbolizer)
        if file and file.build_id and version is not None and cache.is_lasting:
            # A copy may be damaged, and some builds fix the id and the time, so the file counts.
            identity = file.build_id, signature_of(file.path.stat())
            self._key = "lines", *identity, kind.__module__, kind.__qualname__, version

    def load(self) -> tuple[dict[int, Lines], dict[str, bytes]]:
        """The lines by vaddr, and the checksums of their files."""
        if not (record := self._key and self._cache.load(self._key)):
            return {}, {}
        vaddrs, lengths, entries, columns, checksums = record
        lines = map(lines_of(zip(*columns, strict=True)).__getitem__, array("i", entries))
        chains = map(tuple, map(islice, repeat(lines), lengths))
        return dict(zip(vaddrs, chains, strict=True)), checksums

    def store(self, by_vaddr: dict[int, Lines], checksums: dict[str, bytes]) -> None:
        if self._key:
            lines = LineColumns(list(by_vaddr.values()))
            chains = lines.chains()
            lists = chains.lengths.tolist(), chains.entries.astype(np.int32).tobytes()
            self._cache.store(self._key, (list(by_vaddr), *lists, lines.fields, checksums))
